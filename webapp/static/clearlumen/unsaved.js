// What a page had not saved as it closed, held in the tab for a reload of that page.
// It may be about a patient, so whichever page loads next takes it out of the storage.
const KEY = "clearlumen.unsaved";

const held = JSON.parse(sessionStorage.getItem(KEY));
sessionStorage.removeItem(KEY);

export const takeHeld = () => (held?.path === location.pathname ? held.work : undefined);
export const holdForReload = (work) => sessionStorage.setItem(KEY, JSON.stringify({ path: location.pathname, work }));

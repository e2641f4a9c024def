/** A redirect means that the session has ended. */
export async function fetchOk(address) {
  const response = await fetch(address, { redirect: "error" });
  if (!response.ok) throw new Error(`${address} answered ${response.status}`);
  return response;
}

export const fetchJson = async (address) => (await fetchOk(address)).json();

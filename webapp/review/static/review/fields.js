// Reading and writing the panel's fields by name, whatever their kind.

const isChoice = (control) => ["checkbox", "radio"].includes(control.type);
const controls = (form, name) => [...form.elements].filter((each) => each.name === name);

/** Each name with its values, as the form would send them. */
export function valuesOf(form, names) {
  const data = new FormData(form);
  return Object.fromEntries(names.map((name) => [name, data.getAll(name)]));
}

export function restore(form, values) {
  for (const [name, own] of Object.entries(values)) {
    for (const control of controls(form, name)) {
      if (isChoice(control)) control.checked = own.includes(control.value);
      else control.value = own[0] ?? "";
    }
  }
}

/** A box is ticked, a hidden list gains the value, and any other field takes it. Returns how to undo that. */
export function enter(form, name, value) {
  const control = controls(form, name).find((each) => !isChoice(each) || each.value === value);
  if (control.type === "hidden") {
    control.value = JSON.stringify([...JSON.parse(control.value), value]);
    return () => removeItem(form, name, value);
  }
  const [property, entered] = isChoice(control) ? ["checked", true] : ["value", value];
  const before = control[property];
  control[property] = entered;
  return () => (control[property] = before);
}

export function removeItem(form, name, item) {
  const control = form.elements[name];
  const isSame = (other) => other === item || (typeof item === "object" && Object.keys(item).every((key) => other[key] === item[key]));
  control.value = JSON.stringify(JSON.parse(control.value).filter((each) => !isSame(each)));
}

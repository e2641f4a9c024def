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

/** A box is ticked, a hidden list gains the value, and any other field takes it. */
export function enter(form, name, value) {
  for (const control of controls(form, name)) {
    if (isChoice(control)) control.checked ||= control.value === value;
    else if (control.type === "hidden") control.value = JSON.stringify([...JSON.parse(control.value), value]);
    else control.value = value;
  }
}

export function removeStretch(form, name, { start_s, end_s }) {
  const control = form.elements[name];
  control.value = JSON.stringify(JSON.parse(control.value).filter((each) => each.start_s !== start_s || each.end_s !== end_s));
}

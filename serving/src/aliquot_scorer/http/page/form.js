// The form for one sample of named values.

const MOST_FIELDS = 100;
let controls = new Map(); // by input

const titleOf = ({ name, title }) => (title ? `${title} (${name})` : name);
const shapeOf = ({ inputs, blocks }) => JSON.stringify([inputs.map(({ name, levels }) => [name, levels]), blocks.map(({ name }) => name)]);

// What was typed is kept wherever the model still has a place for it.
function buildForm({ inputs, unit, blocks }) {
  const typed = controls;
  [controls, choosers] = [new Map(), new Map()];
  part("form").hidden = !blocks.length && (!inputs.length || inputs.length > MOST_FIELDS);
  if (part("form").hidden) return fill("fields");
  part("unit-field").hidden = !unit || inputs.some(({ name }) => name === "unit");
  part("unit-title").textContent = unit ? `${capital(unit.name)} id` : "";
  const fieldsOf = (some) => some.map((input) => {
    const { name, levels, usual } = input;
    const placeholder = usual ? usual.map((end) => measure(end, 3)).join(" to ") : "";
    const control = levels
      ? html("select", {}, ["", ...levels].map((level) => html("option", { value: level }, level)))
      : html("input", { inputmode: usual?.[0] >= 0 ? "decimal" : "text", autocomplete: "off", placeholder }); // a phone's decimal pad has no minus
    control.value = typed.get(name)?.value ?? "";
    controls.set(name, control);
    return html("label", {}, html("span", {}, wrappable(titleOf(input))), control);
  });
  fill("fields", blocks.length ? blockFields({ blocks, inputs }, fieldsOf) : fieldsOf(inputs));
}

function enteredSample() {
  const values = Object.fromEntries([...controls].map(([name, control]) => [name, control.value.trim() || null]));
  const names = { id: part("sample-id").value.trim(), unit: !part("unit-field").hidden && part("unit-id").value.trim() };
  return { ...Object.fromEntries(Object.entries(names).filter(([, name]) => name)), ...values };
}

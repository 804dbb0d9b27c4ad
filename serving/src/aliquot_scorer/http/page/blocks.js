// A model of several blocks: a chooser for each that is a file, beside the fields of the others.

let choosers = new Map(); // by block

const isTyped = ({ inputs }) => inputs > 0 && inputs <= MOST_FIELDS;
const blockTitle = ({ name, may_lack }) => html("h4", {}, capital(name), may_lack && html("small", {}, " (may be missing)"));

function chooser(block) {
  const control = html("input", { type: "file", multiple: "", name: block.name, "aria-label": `Files of ${block.name}` });
  choosers.set(block.name, control);
  return html("label", { class: "chooser" }, control, html("small", {}, block.files.formats));
}

// `fieldsOf` makes the fields of some inputs.
function blockFields({ blocks, inputs }, fieldsOf) {
  return blocks.flatMap((block) => [blockTitle(block), isTyped(block) ? fieldsOf(inputs.filter((input) => input.block === block.name)) : chooser(block)]);
}

const chosenBlocks = () => [...choosers].flatMap(([field, control]) => chosen(control.files).map((upload) => ({ ...upload, field })));

// One request, as only the server can tell which samples of the files belong together.
async function blocksBody(uploads, sample, { limits }) {
  if (uploads.length >= limits.files || total(uploads.map(({ file }) => (file?.size ?? 0) + PART_BYTES)) > limits.bytes) {
    throw new Error(`The page sends at most ${limits.bytes >> 20} MiB and ${whole(limits.files)} files together. Use the predict command.`);
  }
  const body = new FormData();
  for (const upload of uploads) {
    const { field, file, path } = await copied(upload).catch(() => {
      throw new Error(`${upload.path} cannot be read, or has changed. Choose it again.`);
    });
    body.append(field ?? "file", file, path);
  }
  if (axis) body.append("axis", axis.file, axis.path);
  if (sample) body.append("sample", JSON.stringify(sample));
  return body;
}

function submitBlocks(uploads) {
  submit(async (batch) => send(batch, { body: await blocksBody(uploads, null, batch.model), ofBlocks: uploads }), () => take(uploads));
  current.uploads = uploads;
}

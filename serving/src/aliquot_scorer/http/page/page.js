// The page's behaviour: follow the model, and send it samples.

let model; // as /model describes it
let current; // the latest batch; answers to earlier ones are dropped
let axis; // an upload

function complain(error) {
  part("error").hidden = !error;
  part("error").textContent = error?.message ?? "";
  if (error) part("error").scrollIntoView({ block: "nearest" });
}

async function describeModel() {
  const described = await ask("model");
  part("unlock").hidden = true;
  if (model && versionOf(model) === versionOf(described)) return;
  model = described;
  const [[key, title], { patients }] = [targetOf(model).headline, model.metrics];
  const [value, low, high] = ["", "_low", "_high"].map((end) => model.metrics[key + end]);
  const facts = [`Version ${model.model.version}`];
  if (high != null) facts.push(`${title} ${fixed(value, 2)} (${fixed(low, 2)} to ${fixed(high, 2)})${model.unit ? ` per ${model.unit.name}` : ""}`);
  if (patients) facts.push(counted(patients, "patient"));
  document.title = part("name").textContent = model.model.name;
  part("headline").textContent = facts.join(" · ");
  part("simulated").hidden = !model.simulated;
  part("drop-title").textContent = model.files.invitation;
  part("drop-hint").textContent = model.files.formats;
  part("axis-field").hidden = !model.files.takes_axis;
  if (!model.files.takes_axis) setAxis(null);
  part("card").innerHTML = model.card_html; // the server renders it with raw HTML off
  part("card-panel").hidden = !model.card_html;
  buildForm(model);
  part("main").hidden = false;
}

// Before each request, since one for the last model's inputs would only be refused.
async function follow() {
  if (versionOf(await ask("health")) !== versionOf(model)) await describeModel();
}

function forget() {
  hideResult(current);
  current = null;
  complain(null);
  for (const id of ["whose", "warnings", "actions", "many"]) fill(id);
  part("waiting").textContent = "No result yet.";
}

async function submit(fillIn, again) {
  forget();
  const batch = (current = { samples: [], units: [], requests: [], again });
  part("waiting").textContent = "Scoring…";
  try {
    await follow();
    await fillIn(Object.assign(batch, { model, time: new Date() }));
    if (batch !== current) return;
    part("waiting").textContent = "";
    showResults(batch);
  } catch (error) {
    if (batch !== current) return;
    part("waiting").textContent = "There is no result.";
    complain(error);
    if (batch.uploads) fill("actions", button("Try again", again));
  }
}

async function send(batch, request) {
  Object.assign(request, await ask("predict", request.body, { keep_going: true }));
  if (versionOf(request) !== versionOf(batch.model)) {
    await describeModel();
    throw new Error("The server changed its model just now. Send the samples again.");
  }
  const samples = request.results.map((result, row) => ({ result, request, row }));
  const members = new Map(request.units?.map(({ id }) => [folded(id), []]));
  for (const item of samples) if (!isRefused(item)) members.get(folded(item.result.unit))?.push(item);
  batch.requests.push(request);
  batch.samples.push(...samples);
  batch.units.push(...(request.units ?? []).map((result) => ({ result, request, members: members.get(folded(result.id)) })));
}

function submitForm() {
  const shape = shapeOf(model);
  submit(async (batch) => {
    if (shapeOf(batch.model) !== shape) {
      throw new Error(`The server now has version ${model.model.version}, which takes other inputs. Check the form, and score again.`);
    }
    const [sample, uploads] = [enteredSample(), chosenBlocks()];
    const body = uploads.length ? await blocksBody(uploads, sample, model) : JSON.stringify({ samples: [sample] });
    await send(batch, { sample, body, ofBlocks: uploads });
  }, submitForm);
}

// `all` are the files as they were given, and `uploads` those to score.
function submitUploads(uploads, all = uploads) {
  submit(async (batch) => {
    const refuse = ({ path, unit }, reason) => batch.samples.push({ result: { id: path, status: "refused", reason, identified: false, unit } });
    const unreadable = (upload) => refuse(upload, `${upload.path} cannot be read, or has changed. Choose it again.`);
    const { limits } = model;
    uploads.filter(({ file }) => !file).forEach(unreadable);
    const { requests, tooLarge } = packed(uploads.filter(({ file }) => file), axis, model);
    const limit = `The page sends at most ${limits.bytes >> 20} MiB and ${whole(limits.files)} files together. Use the predict command.`;
    for (const upload of tooLarge.flat()) refuse(upload, limit);
    for (const [at, some] of requests.entries()) {
      if (batch !== current) return;
      if (requests.length > 1) part("waiting").textContent = `Scoring part ${at + 1} of ${requests.length}…`;
      const copies = await Promise.all(some.map((upload) => copied(upload).catch(() => void unreadable(upload))));
      const read = copies.filter(Boolean);
      try {
        if (read.length) await send(batch, { uploads: read, axis, body: formData(read, axis) });
      } catch (error) {
        if (requests.length === 1) throw error;
        for (const upload of read) refuse(upload, error.message);
      }
    }
  }, () => take(all));
  current.uploads = all;
}

async function take(found) {
  forget();
  part("form").reset();
  const turn = (current = {});
  try {
    const isAxis = ({ file }) => axis && file?.name === axis.path && file.size === axis.file.size;
    const uploads = (await found).filter((upload) => !UNWANTED.test(upload.path) && !isAxis(upload));
    if (!uploads.length) throw new Error("That holds no file to score.");
    await follow();
    if (turn !== current) return;
    const plain = uploads.map(({ path, file }) => ({ path, file })).sort(byPath);
    if (model.blocks.length) submitBlocks(plain);
    else if (model.unit) askWhose((turn.uploads = plain), model, (declared) => submitUploads(declared, plain));
    else submitUploads(plain);
  } catch (error) {
    if (turn === current) complain(error);
  }
}

function setAxis(upload) {
  axis = upload;
  part("axis-name").textContent = upload?.path ?? "";
  part("axis-chosen").hidden = !upload;
  part("axis-choice").hidden = Boolean(upload);
}

// Results that were read with another axis must not stay.
function changeAxis(upload) {
  setAxis(upload);
  if (current?.uploads) take(current.uploads);
}

function onFiles(id, act) {
  part(id).onchange = ({ target }) => {
    const uploads = chosen(target.files);
    target.value = ""; // so that the same file, once mended, can be chosen again
    act(uploads);
  };
}

// No result stays beside values that are not its own. A list is kept, as it names its samples.
function onEdit() {
  if (current?.samples?.length > 1) hideResult(current);
  else forget();
}

onSubmit(part("form"), submitForm);
part("form").oninput = onEdit;
part("clear").onclick = () => {
  part("form").reset();
  onEdit();
  part("sample-id").focus();
};
onSubmit(part("unlock"), () => describeModel().then(() => complain(null), complain));
onFiles("files", take);
onFiles("folder", take);
onFiles("axis", ([upload]) => copied(upload).then(changeAxis, complain));
part("axis-remove").onclick = () => changeAxis(null);
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  if (event.target === part("axis") || [...choosers.values()].includes(event.target) || !event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  if (model) take(dropped(event.dataTransfer));
};
window.onfocus = () => model && follow().catch(() => {}); // the next request reports any fault
forget();
describeModel().catch((error) => error.isFirst || complain(error));

// Chosen and dropped files, whose they are, and the requests that carry them. An upload is { path, file, unit, axis }.

const UNWANTED = /(^|\/)(\.|~\$|((eh)?thumbs\.db|desktop\.ini|__macosx|@eadir)(\/|$))/i; // what systems and programs leave in a folder
const PART_BYTES = 2000; // more than the headers of a file in a request

const folderOf = ({ path }) => path.slice(0, Math.max(path.lastIndexOf("/"), 0));
// The server takes names that differ only in letter case or spacing for one.
const folded = (name) => name?.normalize().replaceAll("\u200b", "").replace(/\s+/g, " ").trim().toLowerCase().toUpperCase();
const byPath = (a, b) => a.path.localeCompare(b.path, "en", { numeric: true });
const chosen = (files) => [...files].map((file) => ({ path: file.webkitRelativePath || file.name, file }));

async function below(entry, path) {
  if (UNWANTED.test(entry.name)) return [];
  if (entry.isFile) return [{ path, file: await new Promise((...ends) => entry.file(...ends)).catch(() => null) }];
  const [reader, members] = [entry.createReader(), []];
  for (let some; (some = await new Promise((...ends) => reader.readEntries(...ends))).length; ) members.push(...some);
  return (await Promise.all(members.map((member) => below(member, `${path}/${member.name}`)))).flat();
}

// Two folders of one name, from different places, stay two.
async function dropped(transfer) {
  const entries = [...transfer.items].filter(({ kind }) => kind === "file").map((item) => item.webkitGetAsEntry());
  if (!entries.some((entry) => entry?.isDirectory)) return chosen(transfer.files);
  const taken = new Set();
  const walks = entries.filter(Boolean).map((entry) => {
    let name = entry.name;
    for (let copy = 2; taken.has(name); copy++) name = `${entry.name} (${copy})`;
    taken.add(name);
    return below(entry, name);
  });
  return (await Promise.all(walks)).flat();
}

// Each folder that holds files and no further folder, with the shortest end of the paths that tells all apart.
function innermostFolders(uploads) {
  const folders = [...new Set(uploads.map(folderOf))].filter(Boolean);
  const parents = new Set(folders.flatMap((folder) => folder.split("/").map((_, at, steps) => steps.slice(0, at).join("/"))));
  const inner = folders.filter((folder) => !parents.has(folder));
  const areApart = (names) => new Set(names.map(folded)).size === names.length;
  const ends = [1, 2, 3].map((depth) => inner.map((folder) => folder.split("/").slice(-depth).join("/")));
  const names = [...ends, inner].find(areApart) ?? inner.map((folder, at) => `${folder} (${at + 1})`);
  return new Map(inner.map((folder, at) => [folder, names[at]]));
}

// A copy, so that a row which is explained later is the one that was scored, even if its file has changed.
const copyOf = async (file) => new Blob([await file.arrayBuffer()]);
const copied = async (upload) => upload && { ...upload, file: await copyOf(upload.file), axis: await copied(upload.axis) };

// `axis` is the one that the user chose for all.
function formData(uploads, axis) {
  const body = new FormData();
  for (const { path, file } of uploads) body.append("file", file, path);
  if (uploads.some(({ unit }) => unit !== undefined)) for (const { unit } of uploads) body.append("unit", unit ?? "");
  const axes = axis ? [axis] : uploads.some((upload) => upload.axis) ? uploads.map((upload) => upload.axis) : [];
  for (const each of axes) body.append("axis", each?.file ?? new Blob(), each?.path ?? "none");
  return body;
}

const isTable = ({ path }) => /\.(csv|tsv|xlsx?)$/i.test(path); // whose column may name a unit that another file has too

// As few requests as the server's limits allow. Files that may be of one unit stay in one request.
function packed(uploads, axis, { limits, unit }) {
  const size = (some) => total(some.map(({ file, axis }) => file.size + (axis?.file?.size ?? 0) + PART_BYTES));
  const mostBytes = limits.bytes - size(axis ? [axis] : []);
  const mostFiles = axis ? limits.files - 1 : uploads.some((upload) => upload.axis) ? limits.files / 2 : limits.files;
  const groups = new Map();
  for (const upload of uploads) {
    const key = upload.unit || (unit?.column && isTable(upload) ? null : upload);
    groups.set(key, groups.get(key) ?? []).get(key).push(upload);
  }
  const [requests, tooLarge] = [[], []];
  let room = 0;
  for (const group of groups.values()) {
    const bytes = size(group);
    if (bytes > mostBytes || group.length > mostFiles) tooLarge.push(group);
    else if (bytes > room || requests.at(-1).length + group.length > mostFiles) {
      requests.push([...group]);
      room = mostBytes - bytes;
    } else {
      requests.at(-1).push(...group);
      room -= bytes;
    }
  }
  return { requests, tooLarge };
}

// Where training read one file of each folder, the folder's other files are its axis, or no samples.
function measured(uploads, { unit: { file_name, axis_name } }) {
  const isWanted = ({ path }) => path.split("/").at(-1) === file_name;
  if (!uploads.some(isWanted)) return uploads;
  const byName = new Map(uploads.map((upload) => [upload.path, upload]));
  const beside = ({ path }) => (axis_name && byName.get(path.slice(0, -file_name.length) + axis_name)) || undefined;
  return uploads.filter(isWanted).map((upload) => ({ ...upload, axis: beside(upload) }));
}

function passedOver(all, uploads, wanted) {
  const read = new Set(uploads.flatMap(({ path, axis }) => [path, axis?.path]));
  const others = all.filter(({ path }) => !read.has(path));
  if (!others.length) return null;
  const used = new Set(uploads.map(folderOf));
  const names = [...new Set(others.map(({ path }) => path.split("/").at(-1)))];
  const lacking = [...innermostFolders(all).keys()].filter((folder) => !used.has(folder));
  const unanswered = lacking.length > 0 && html("b", {}, ` There is none in ${listing(lacking)}.`);
  return html("p", { class: "notice" }, `As in training, only ${wanted} is read in each folder.`, unanswered, ` Passed over: ${listing(names)}.`);
}

// Asked anew for every upload: an answer that was remembered could pool the next folder's strangers.
function askWhose(all, model, go) {
  const [uploads, noun] = [measured(all, model), model.unit.name];
  const folders = innermostFolders(uploads);
  const names = [...folders.values()];
  const loose = uploads.filter((upload) => !folders.has(folderOf(upload))).length;
  const declare = (unitOf) => go(uploads.map((upload) => ({ ...upload, unit: unitOf(upload) })));
  const id = html("input", { id: "whose-id", required: "", pattern: ".*\\S.*", autocomplete: "off" });
  const one = html("form", { class: "way" }, html("label", {}, `All are of one ${noun}, with the id`, id), html("button", { class: "plain" }, `Score as one ${noun}`));
  onSubmit(one, () => declare(() => id.value.trim()));
  const way = (text, hint, act) => html("div", { class: "way" }, button(text, act), html("small", {}, hint));
  const rest = loose ? ` Outside these, and so not pooled: ${counted(loose, "file")}.` : "";
  fill(
    "whose",
    html("h3", {}, `Whose ${uploads.length === 1 ? "is this file" : `are these ${counted(uploads.length, "file")}`}?`),
    html("p", { class: "muted" }, `This model gives one answer for each ${noun}, from all its samples.`),
    passedOver(all, uploads, model.unit.file_name),
    names.length > 0 && way(`Each folder is one ${noun}`, `${counted(names.length, "folder")}: ${listing(names)}.${rest}`, () => declare((upload) => folders.get(folderOf(upload)) ?? null)),
    one,
    way("Only as the files say", `Samples are pooled only where a file names their ${noun}, or is a slide${model.unit.file_name ? ` or a folder's ${model.unit.file_name}` : ""}.`, () => declare(() => null)),
  );
  part("whose").scrollIntoView({ block: "nearest" });
}

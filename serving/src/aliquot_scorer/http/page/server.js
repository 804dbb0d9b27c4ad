// Asking the server, and telling its refusals from those of whatever stands in between.

const KEY = /^[\x20-\x7e]*$/;
const BETWEEN = "a proxy between this page and the scorer";

function refusedKey() {
  part("unlock").hidden = false;
  part("key").focus();
  part("key").select();
  const isFirst = !part("key").value;
  return Object.assign(new Error(isFirst ? "The server asks for its API key." : "The server does not accept this API key. Check it, and enter it again."), { isFirst });
}

function foreignAnswer({ status, type }) {
  if (type === "opaqueredirect" || status < 300 || [401, 403, 407].includes(status)) {
    return `The answer came from ${BETWEEN}, which may want you to sign in. Reload the page.`;
  }
  if (status === 413) return `The upload is too large for ${BETWEEN} (HTTP 413). Send fewer files at a time.`;
  return `The answer (HTTP ${status}) came from ${BETWEEN}. The scorer may be down or restarting: try again soon.`;
}

async function ask(route, body, query = {}) {
  const key = part("key").value.trim();
  if (!KEY.test(key)) throw refusedKey();
  const headers = key ? { "X-API-Key": key } : {};
  if (typeof body === "string") headers["Content-Type"] = "application/json";
  const search = String(new URLSearchParams(Object.entries(query).filter(([, value]) => value != null)));
  const options = { method: body ? "POST" : "GET", headers, body, redirect: "manual", cache: "no-store" };
  const response = await fetch(search ? `${route}?${search}` : route, options).catch(() => {
    throw new Error("The server does not answer. Check the connection, and that the scorer is running.");
  });
  if (response.ok && response.headers.get("Content-Type") === "image/png") return response.blob();
  const answer = await response.json().catch(() => null);
  if (response.ok && answer?.model) return answer;
  if (typeof answer?.error !== "string") throw new Error(foreignAnswer(response));
  throw response.status === 401 && response.headers.get("WWW-Authenticate") === "Bearer" ? refusedKey() : new Error(answer.error);
}

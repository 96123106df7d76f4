// Asking the review's server.

/** A refusal carries the server's `status`, `yields` and `instead`. */
async function answer(path, options) {
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Error("The server does not answer, so this was not confirmed. Start nsc.review again; all that was confirmed is kept.");
  });
  if (response.ok) return response;
  const { detail, ...more } = await response.json().catch(() => ({ detail: "The server failed; see its terminal." }));
  throw Object.assign(new Error(detail), { status: response.status, ...more });
}

export const get = async (path) => (await answer(path)).json();

export const post = async (body) =>
  (await answer("act", { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) })).json();

export const download = async (name, revision) => NSC.save(name, await (await answer(`files/${name}?revision=${revision}`)).blob());

// Requests to the server, with recent answers remembered.

import { toQuery } from "./state.js";

const REMEMBERED = 60;
const answers = new Map();

/** The server understood the request and said why it cannot be met. */
export class Refusal extends Error {}

async function request(url) {
  const response = await fetch(url).catch(() => {
    throw new Error("The explorer's server has stopped. Start it again, then reload this page.");
  });
  if (response.status >= 500) throw new Error("The explorer's server failed; its terminal says why.");
  const body = await response.json();
  if (!response.ok) throw new Refusal(body.detail);
  return body;
}

export async function get(route, parameters = {}) {
  const url = `api/${route}?${toQuery(parameters)}`;
  const answer = answers.get(url) ?? (await request(url));
  answers.delete(url);
  answers.set(url, answer);
  if (answers.size > REMEMBERED) answers.delete(answers.keys().next().value);
  return answer;
}

export function getSentences({ layer, pair, word, cluster, members, lengths }, offset = 0) {
  if (pair == null && word == null && cluster == null) return null;
  return get(`layers/${layer}/sentences`, { pair, word, cluster, members, lengths, offset });
}

// Requests to the server, and the secret that lets this browser change things.

const GIVE_UP_MS = 8000;
const KEY = `enose secret ${location.pathname}`;

export const UNREACHABLE = "This page cannot reach the nose.";

let secret = null;

export const isPaired = () => secret !== null;

// A browser that refuses storage stays paired until the page is closed.
function keep(value) {
  secret = value;
  document.body.classList.toggle("is-paired", isPaired());
  document.getElementById("pairing").textContent = isPaired() ? "paired" : "read-only";
  try {
    if (value) localStorage.setItem(KEY, value);
    else localStorage.removeItem(KEY);
  } catch {}
}

function stored() {
  try {
    return localStorage.getItem(KEY);
  } catch {
    return null;
  }
}

async function request(path, options) {
  const signal = AbortSignal.timeout(GIVE_UP_MS);
  const response = await fetch(path, { ...options, signal }).catch(() => {
    throw new Error(UNREACHABLE);
  });
  if (response.ok) return response.json();
  throw Object.assign(new Error((await response.text()).trim()), { status: response.status });
}

export const get = (path, query) => request(`${path}?${new URLSearchParams(query)}`);

export async function post(path, body = {}, offered = secret) {
  const headers = { Authorization: `Bearer ${offered}`, "Content-Type": "application/json" };
  try {
    return await request(path, { method: "POST", headers, body: JSON.stringify(body) });
  } catch (error) {
    if (error.status === 401 && offered === secret) keep(null);
    throw error;
  }
}

// True if the address brought a new secret. A wrong one throws, and leaves the old one in place.
export async function pair() {
  const offered = location.hash.match(/^#pair=([\w-]*)/)?.[1];
  keep(secret ?? stored());
  if (offered === undefined) {
    if (secret) await post("pair");
    return false;
  }
  history.replaceState(null, "", location.pathname); // out of bookmarks and shared links
  await post("pair", {}, offered);
  keep(offered);
  return true;
}

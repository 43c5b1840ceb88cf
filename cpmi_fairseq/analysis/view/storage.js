// What the browser keeps of a review. If it keeps nothing, the entries last as long as the page.

const entries = new Map();

function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    byId("storage-warning").hidden = false;
    return null;
  }
}

function recall(name) {
  if (!entries.has(name)) entries.set(name, withStorage((storage) => storage.getItem(name)));
  return entries.get(name);
}

// `null` takes the entry away.
function remember(name, value) {
  entries.set(name, value);
  withStorage((storage) => (value === null ? storage.removeItem(name) : storage.setItem(name, value)));
}

// Another tab changed the entry `name`, or all of them if that is null.
const forget = (name) => (name === null ? entries.clear() : entries.delete(name));

function parsedOrNull(json) {
  try {
    return JSON.parse(json);
  } catch {
    return null;
  }
}

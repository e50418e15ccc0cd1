// Backs up and restores objects in etcd itself. Only that keeps their UIDs, creation times and field managers.

/** Makes the API server store built-in kinds as JSON, as it always does custom ones. It reads either form. */
export const STORE_JSON = "--storage-media-type=application/json";

const encode = (text) => Buffer.from(text).toString("base64");
const decode = (text) => Buffer.from(text, "base64").toString();

async function call({ etcd }, method, body) {
  const response = await fetch(`${etcd}/v3/kv/${method}`, { method: "POST", body: JSON.stringify(body) });
  if (!response.ok) throw new Error(`etcd answered ${response.status}: ${await response.text()}`);
  return response.json();
}

export async function backUp(plane) {
  const { kvs } = await call(plane, "range", { key: encode("/registry/"), range_end: encode("/registry0") });
  return kvs.map(({ key, value }) => ({ key: decode(key), object: JSON.parse(decode(value)) }));
}

export async function restore(plane, entries) {
  for (const { key, object } of entries) {
    await call(plane, "put", { key: encode(key), value: encode(JSON.stringify(object)) });
  }
}

import { PbfReader } from "pbf";
import { getIn, isObject, type JsonObject } from "../../util/json.ts";

/**
 * Reads a list of metadata from Protobuf, and of each object only what tells its version. Most of such a list is
 * `managedFields`, which in this encoding neither side has to parse.
 */

/** `k8s` and a zero byte. */
const MAGIC = "k8s\0";
const KIND = "PartialObjectMetadataList";

/** By its number in Kubernetes' `generated.proto` files: the name of a field, and the fields of its value if that is no string. */
type Fields = Readonly<Record<number, [name: string, fields?: Fields]>>;

const OBJECT_META: Fields = { 1: ["name"], 3: ["namespace"], 5: ["uid"], 6: ["resourceVersion"] };
const LIST: Fields = {
  1: ["metadata", { 2: ["resourceVersion"], 3: ["continue"] }],
  2: ["items", { 1: ["metadata", OBJECT_META] }],
};
const ENVELOPE: Fields = { 1: ["type", { 2: ["kind"] }], 2: ["raw", LIST] };

/** The list as JSON would give it. It throws unless the list is whole, since a missing object would pass for a deleted one. */
export function decodeVersionList(bytes: Buffer): JsonObject {
  if (bytes.toString("latin1", 0, MAGIC.length) !== MAGIC) throw new Error("it is not from Kubernetes");
  const { type, raw } = readMessage(new PbfReader(bytes.subarray(MAGIC.length)), ENVELOPE);
  if (getIn(type, ["kind"]) !== KIND || !isObject(raw)) throw new Error(`it is no ${KIND}`);
  return { kind: KIND, items: [], ...raw };
}

function readMessage(reader: PbfReader, fields: Fields, end = reader.length): JsonObject {
  const message: JsonObject = {};
  for (let number; end <= reader.length && (number = reader.nextField(end));) {
    const field = fields[number];
    if (!field) continue;
    const [name, inner] = field;
    const value = inner ? readMessage(reader, inner, reader.readVarint() + reader.pos) : reader.readString();
    if (name === "items") ((message.items ??= []) as unknown[]).push(value);
    else if (value) message[name] = value;
  }
  if (reader.pos !== end) throw new Error("it is cut short");
  return message;
}

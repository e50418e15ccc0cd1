import { brotliCompressSync, brotliDecompressSync, constants } from "node:zlib";
import { EMPTY_MEMORY, type Memory } from "./memory.ts";
import type { PassRecord, RecordContent } from "./record-schema.ts";
import { parseUnitKey } from "./unit-id.ts";

/**
 * The marks and the memory of the add-ons under policies. Thousands of those would not fit into a ConfigMap as text, so
 * they are compressed.
 */

export const POLICY_STATE_VERSION = 1;
export const POLICY_STATE_KEY = "policies.json.br";

const MAX_UNPACKED_BYTES = 32_000_000;
/** Higher levels take far longer, and UIDs do not shrink anyway. */
const QUALITY = { params: { [constants.BROTLI_PARAM_QUALITY]: 4 } };

export interface PolicyState extends Pick<Memory, "features" | "instances" | "sleeping"> {
  marks: PassRecord["marks"];
}

type Entries<T> = Record<string, T>;

function parted<T>(entries: Entries<T> = {}, featureOf: (value: T, key: string) => string): [Entries<T>, Entries<T>] {
  const parts: [[string, T][], [string, T][]] = [[], []];
  for (const entry of Object.entries(entries))
    parts[parseUnitKey(featureOf(entry[1], entry[0])).addOn ? 1 : 0].push(entry);
  return [Object.fromEntries(parts[0]), Object.fromEntries(parts[1])];
}

function unlessEmpty<T>(entries: Entries<T>): Entries<T> | undefined {
  return Object.keys(entries).length > 0 ? entries : undefined;
}

/** What is stored as text, and the rest. That is unset if no policy has anything stored. */
export function splitPolicyState({ record, memory = EMPTY_MEMORY }: RecordContent): {
  plain: Required<RecordContent>;
  state?: PolicyState;
} {
  const marks = parted(record.marks, ({ instance }) => instance);
  const features = parted(memory.features, (_, id) => id);
  const instances = parted(memory.instances, (_, id) => id);
  const sleeping = parted(memory.sleeping, ({ feature }) => feature);
  const state = { marks: marks[1], features: features[1], instances: instances[1], sleeping: sleeping[1] };
  return {
    plain: {
      record: { ...record, marks: marks[0] },
      memory: { ...memory, features: features[0], instances: instances[0], sleeping: unlessEmpty(sleeping[0]) },
    },
    ...([marks, features, instances, sleeping].some(([, ofPolicies]) => Object.keys(ofPolicies).length > 0) && {
      state,
    }),
  };
}

export function joinPolicyState({ record, memory = EMPTY_MEMORY }: RecordContent, state: PolicyState): RecordContent {
  return {
    record: { ...record, marks: { ...state.marks, ...record.marks } },
    memory: {
      ...memory,
      features: { ...state.features, ...memory.features },
      instances: { ...state.instances, ...memory.instances },
      sleeping: unlessEmpty({ ...state.sleeping, ...memory.sleeping }),
    },
  };
}

export function packPolicyState(state: PolicyState): Buffer {
  return brotliCompressSync(JSON.stringify({ version: POLICY_STATE_VERSION, ...state }), QUALITY);
}

export function unpackPolicyState(base64: string): string {
  return brotliDecompressSync(Buffer.from(base64, "base64"), { maxOutputLength: MAX_UNPACKED_BYTES }).toString();
}

import { MEMORY_KEY } from "../api/memory.ts";
import { ownConfigMap, RECORD_NAME } from "../api/names.ts";
import {
  GARBLED_KEY,
  garbledText,
  packPolicyState,
  POLICY_STATE_KEY,
  RECORD_KEY,
  splitPolicyState,
  type StoredRecord,
} from "../api/record.ts";
import { conditionalOn } from "../kubernetes/client/apply.ts";
import { Client } from "../kubernetes/client/client.ts";
import { CONFIG_MAPS } from "../kubernetes/objects/resources.ts";

/** It must stay the manager that stored the compressed key, since an apply can drop only what its manager owns. */
export const RECORD_MANAGER = "housekeeper-policies";

/** Writes the record and the memory in one request, so that they always agree. */
export async function writeRecord(
  client: Client,
  stored: StoredRecord,
  { record, memory }: Pick<StoredRecord, "record" | "memory">,
): Promise<StoredRecord> {
  const { plain, state } = splitPolicyState({ record, memory });
  const data = {
    [RECORD_KEY]: JSON.stringify(plain.record),
    [MEMORY_KEY]: JSON.stringify(plain.memory),
    [GARBLED_KEY]: garbledText(stored),
  };
  const binaryData = state && { [POLICY_STATE_KEY]: packPolicyState(state).toString("base64") };
  const manifest = conditionalOn(stored.configMap, { ...ownConfigMap(RECORD_NAME, data), binaryData });
  return { record, memory, configMap: await client.apply(CONFIG_MAPS, manifest, { manager: RECORD_MANAGER }) };
}

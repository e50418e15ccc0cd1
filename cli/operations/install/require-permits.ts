import { dump } from "js-yaml";
import { CONFIG_MAPS } from "../../../shared/kubernetes/objects/resources.ts";
import { Client } from "../../../shared/kubernetes/client/client.ts";
import { InputError } from "../../../shared/util/errors.ts";
import { SETTINGS_KEY, SETTINGS_NAME, SYSTEM_NAMESPACE } from "../../../shared/api/names.ts";
import { asObject, getIn, sameJson } from "../../../shared/util/json.ts";
import type { KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import { readSettings } from "../../../shared/features/settings.ts";

const SETTING = "removalsNeedPermit";

/** Sets `removalsNeedPermit` in a cluster's settings. */
export async function requirePermits(client: Client): Promise<void> {
  const live = await client.get(CONFIG_MAPS, { namespace: SYSTEM_NAMESPACE, name: SETTINGS_NAME });
  const { settings, fault } = readSettings(textOf(live));
  if (!live || fault) throw new InputError(`its settings cannot be read: ${fault ?? "they are missing"}`);
  if (!settings[SETTING]) await client.replace(CONFIG_MAPS, withPermits(live));
}

/** New settings that do not mention the guard must not switch it off. */
export function keepingPermits(manifest: KubeObject, live: KubeObject | undefined): KubeObject {
  const isGuarded = live !== undefined && readSettings(textOf(live)).settings[SETTING] === true;
  return isGuarded && readSettings(textOf(manifest)).settings[SETTING] === undefined ? withPermits(manifest) : manifest;
}

function textOf(configMap: KubeObject | undefined): string {
  return String(getIn(configMap, ["data", SETTINGS_KEY]));
}

/** Where a line can be added, the user's text and comments stay. */
function withPermits(configMap: KubeObject): KubeObject {
  const wanted = { ...readSettings(textOf(configMap)).settings, [SETTING]: true };
  const appended = `${textOf(configMap).trimEnd()}\n${SETTING}: true\n`;
  const read = readSettings(appended);
  const text = !read.fault && sameJson(read.settings, wanted) ? appended : dump(wanted);
  return { ...configMap, data: { ...asObject(configMap.data), [SETTINGS_KEY]: text } };
}

import { dump } from "js-yaml";
import { CONFIG_MAPS } from "../../../shared/kubernetes/objects/resources.ts";
import { Client } from "../../../shared/kubernetes/client/client.ts";
import { InputError } from "../../../shared/util/errors.ts";
import { SETTINGS_KEY, SETTINGS_NAME, SYSTEM_NAMESPACE } from "../../../shared/api/names.ts";
import { asObject, getIn, sameJson } from "../../../shared/util/json.ts";
import { readSettings } from "../../../shared/engine/features/settings.ts";

const SETTING = "removalsNeedPermit";

/** Sets `removalsNeedPermit` in a cluster's settings. Where a line can be added, the user's text and comments stay. */
export async function requirePermits(client: Client): Promise<void> {
  const live = await client.get(CONFIG_MAPS, { namespace: SYSTEM_NAMESPACE, name: SETTINGS_NAME });
  const text = String(getIn(live, ["data", SETTINGS_KEY]));
  const { settings, fault } = readSettings(text);
  if (!live || fault) throw new InputError(`its settings cannot be read: ${fault ?? "they are missing"}`);
  if (settings[SETTING]) return;

  const wanted = { ...settings, [SETTING]: true };
  const appended = `${text.trimEnd()}\n${SETTING}: true\n`;
  const read = readSettings(appended);
  const data = {
    ...asObject(live.data),
    [SETTINGS_KEY]: !read.fault && sameJson(read.settings, wanted) ? appended : dump(wanted),
  };
  await client.replace(CONFIG_MAPS, { ...live, data });
}

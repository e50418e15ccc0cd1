import { defaultSettings, settingsSchema, type Settings } from "../api/settings.ts";
import { checkExpandedSize, parseDocuments } from "../openapi/yaml.ts";
import { UnreadableError } from "../openapi/document/unreadable.ts";
import { isObject } from "../util/json.ts";
import { describeIssues, validate } from "../api/validation.ts";

/** With a `fault`, the settings are the defaults and whichever fields could still be read. */
export function readSettings(text: string): { settings: Settings; fault?: string; isEmpty?: boolean } {
  // A line that looks like `suspend: true` is honoured even if the settings are invalid.
  const fallback = {
    ...defaultSettings(),
    suspend: /^\s*["']?susp\w*["']?\s*[:=](?!\s*(false|no|off)\b)/im.test(text),
  };
  let documents: unknown[];
  try {
    documents = parseDocuments(text).filter((document) => document !== null);
    checkExpandedSize(documents, text);
  } catch (error) {
    if (error instanceof UnreadableError) return { settings: fallback, fault: error.message };
    throw error;
  }
  const [given] = documents;
  // An empty text is what a failed template or a cut file leaves. Read as the defaults, it would drop every source.
  if (given === undefined) return { settings: fallback, fault: "it is empty", isEmpty: true };
  if (documents.length > 1 || !isObject(given)) return { settings: fallback, fault: "it must be one YAML mapping" };

  // A key with nothing after it, as is left when the last item of a list is deleted, is not set.
  const fields = Object.entries(given).filter(([, value]) => value !== null);
  const result = validate(settingsSchema, Object.fromEntries(fields));
  if ("value" in result) return { settings: result.value, isEmpty: Object.keys(given).length === 0 };
  const sound = fields.filter(([field, value]) => settingsSchema.safeParse({ [field]: value }).success);
  const settings = settingsSchema.parse({ ...fallback, ...Object.fromEntries(sound) });
  return { settings, fault: describeIssues(result.issues) };
}

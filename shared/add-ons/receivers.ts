import { UnreadableError } from "../openapi/document/unreadable.ts";
import { parseDocuments } from "../openapi/yaml.ts";
import { asArray, asObject, getIn, isObject, objectsIn, own, textOf, type JsonObject } from "../util/json.ts";
import { PASSIVE_RECEIVERS } from "../api/known-add-ons.ts";
import type { Allowance } from "./limits.ts";

/** What a collector's configuration says about where its data comes from. */
export type Intake =
  /** It has a receiver that fetches data, so it works with no caller. */
  { state: "pulls"; receiver: string } | { state: "waits" } | { state: "unreadable" };

const ITSELF = /^(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]|\[?\$[({](env:)?\w*POD_IP[)}]\]?)?:8888$/;

/** Undefined if the text is no such configuration. */
export function intakeIn(text: string, allowance: Allowance): Intake | undefined {
  if (!text.includes("receivers")) return undefined;
  // This is a doubt only for a collector that uses the text, since its addresses are found all the same.
  if (!allowance.spend("collectorFiles", 1) || !allowance.spend("collectorCharacters", text.length))
    return { state: "unreadable" };
  let documents: unknown[];
  try {
    documents = parseDocuments(text.replace(/^(--config=)?yaml:/, ""));
  } catch (error) {
    if (error instanceof UnreadableError) return { state: "unreadable" };
    throw error;
  }
  const configurations = documents.filter(isObject).filter((one) => one.receivers ?? one.service);
  const receiver = configurations.map(pullingReceiverOf).find(Boolean);
  if (receiver) return { state: "pulls", receiver: structuredClone(receiver) };
  return { state: configurations.length > 0 ? "waits" : "unreadable" };
}

/** Aliases can repeat one value millions of times, so each is looked at once. */
function distinct(lists: readonly unknown[]): unknown[] {
  return [...new Set([...new Set(lists)].flatMap(asArray))];
}

function pullingReceiverOf(configuration: JsonObject): string | undefined {
  const declared = asObject(configuration.receivers);
  const pipelines = Object.values(asObject(getIn(configuration, ["service", "pipelines"])));
  // A file with no pipelines is merged with another, which may use any of its receivers.
  const used =
    pipelines.length > 0 ? distinct(pipelines.map((one) => getIn(one, ["receivers"]))) : Object.keys(declared);
  const scrapers: unknown[] = [];
  for (const id of used.map(textOf)) {
    const type = /^\w{1,60}/.exec(id)?.[0] ?? "one that is named by a variable";
    const isConnector = own(asObject(configuration.connectors), id) !== undefined;
    if (isConnector || PASSIVE_RECEIVERS.includes(type.replaceAll("_", ""))) continue;
    if (type !== "prometheus") return type;
    scrapers.push(own(declared, id));
  }
  return scrapeOnlyItself(scrapers) ? undefined : "prometheus";
}

/** The chart's default configuration scrapes the collector's own metrics, which is no work for anyone else. */
function scrapeOnlyItself(receivers: readonly unknown[]): boolean {
  const jobLists = receivers.map((one) => getIn(one, ["config", "scrape_configs"]));
  const hasMore = (one: unknown): unknown =>
    getIn(one, ["target_allocator"]) ?? getIn(one, ["config", "scrape_config_files"]);
  const jobs = objectsIn(distinct(jobLists));
  const groups = objectsIn(distinct(jobs.map((job) => job.static_configs)));
  return (
    jobLists.every(Array.isArray) &&
    !receivers.some(hasMore) &&
    !jobs.some((job) => Object.keys(job).some((key) => key.endsWith("_sd_configs"))) &&
    distinct(groups.map(({ targets }) => targets)).every((target) => ITSELF.test(textOf(target)))
  );
}

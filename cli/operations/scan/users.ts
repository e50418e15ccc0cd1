import { resolveDemand, type FeatureDemand } from "../../../shared/engine/demand/resolve.ts";
import type { Need, Problem } from "../../../shared/api/report.ts";
import type { Reader } from "../../../shared/engine/observe/reader.ts";
import { addressOf, workloadEntryOf, type AddOn } from "./add-ons.ts";
import type { Caller } from "../../../infra/catalog/companions.ts";
import type { Configuration } from "../../../shared/engine/observe/snapshot.ts";
import { ruleWriter } from "./rules.ts";
import type { Feature } from "../../../shared/engine/features/feature.ts";
import { FEATURE_SERVICE_KIND } from "../../../shared/engine/features/kinds.ts";
import { observeSourceMatches } from "../../../shared/engine/observe/source-matches.ts";
import { bareObject, keyOf, refKey, type KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import { withoutOwnRelease } from "../../../shared/engine/observe/own-release.ts";
import { readRecord } from "../../../shared/api/record.ts";
import { uniqueBy } from "../../../shared/util/collections.ts";
import { configMapsUsedBy } from "../../../shared/kubernetes/objects/workloads.ts";
import { CONFIG_MAPS } from "../../../shared/kubernetes/objects/resources.ts";
import type { Evaluator } from "../../../shared/engine/observe/match-object.ts";
import { compileRules } from "../../../shared/openapi/rules.ts";
import { TextKeeper } from "../../../shared/engine/observe/text-keeper.ts";
import { mayMention } from "../../../shared/openapi/address.ts";
import { evaluateDefinition } from "../../../shared/openapi/match.ts";

/** Who points at an add-on, as far as can be read. */
export interface Users extends Pick<FeatureDemand, "demand" | "unknownBecause"> {
  usedBy: Need[];
  /** Objects of its own release that point at it and that it does not mount. They do not count. */
  ownCallers: Need[];
}

const PROGRESS_STEP = 2_000;

/** Streams the cluster through the rules that `new` would write, as a pass would. Settings may name more sources of definitions. */
export async function findUsers(
  reader: Reader,
  addOns: readonly AddOn[],
  callers: readonly Caller[],
  installed: Configuration,
): Promise<{ users: Map<AddOn, Users>; problems: Problem[] }> {
  const rulesFor = ruleWriter(callers);
  const features = addOns.map((addOn): Feature => {
    const [object] = addOn.services;
    const spec = { ...rulesFor(addOn), byName: false, scaleToZero: addOn.workloads.map(workloadEntryOf) };
    return { id: addressOf(object), kind: FEATURE_SERVICE_KIND, object, spec, templates: [], unmatched: [] };
  });
  const configuration = { ...installed, features, settings: { ...installed.settings, excludedSources: [] } };
  const read = await observeSourceMatches(reader, configuration, evaluatorOf(features), []);

  const workloads = new Map(addOns.flatMap((addOn) => addOn.workloads.map((workload) => [keyOf(workload), workload])));
  const foreign = withoutOwnRelease(read.sourceMatches, { features, workloads, stored: readRecord(undefined) });
  const [demands, withOwn] = [foreign, read.sourceMatches].map((matches) =>
    resolveDemand(features, matches, read.unknownCauses),
  );
  const users = addOns.map((addOn): [AddOn, Users] => {
    const id = addressOf(addOn.services[0]);
    const { demand = "Unknown", unknownBecause, needs = [] } = demands?.get(id) ?? {};
    const counted = new Set([...needs.map(objectKeyOf), ...addOn.workloads.flatMap(ownKeysOf)]);
    const ownCallers = (withOwn?.get(id)?.needs ?? []).filter((need) => !counted.has(objectKeyOf(need)));
    return [
      addOn,
      { demand, unknownBecause, usedBy: uniqueBy(needs, objectKeyOf), ownCallers: uniqueBy(ownCallers, objectKeyOf) },
    ];
  });
  const problems = read.problems.map((problem) => ({
    ...problem,
    message: problem.message.replace(/ for the rules of [^:]*/, ""),
  }));
  return { users: new Map(users), problems };
}

function ownKeysOf(workload: KubeObject): string[] {
  const configMaps = configMapsUsedBy(workload).map((name) =>
    bareObject(CONFIG_MAPS, String(name), workload.metadata.namespace),
  );
  return [workload, ...configMaps].map(keyOf);
}

function objectKeyOf({ source }: Need): string {
  return "kind" in source ? refKey(source) : source.file;
}

/** A definition is walked only for the Services whose names stand in its text. */
function evaluatorOf(features: readonly Feature[]): Evaluator {
  const rules = compileRules(features);
  return {
    rules,
    keeper: new TextKeeper([], new Map(), []),
    evaluate: (text, holder) => {
      const lowered = text.toLowerCase();
      const document = rules.document.filter(({ service }) => service && mayMention(lowered, service));
      return evaluateDefinition(text, { ...rules, document }, holder);
    },
  };
}

/** A reader that says how far it has come. */
export function withProgress(reader: Reader, onProgress: (message: string) => void): Reader {
  let count = 0;
  return {
    now: () => reader.now(),
    list: (query, pick) =>
      reader.list(query, (object) => {
        if (++count % PROGRESS_STEP === 0) onProgress(`Read ${count} objects`);
        return pick(object);
      }),
  };
}

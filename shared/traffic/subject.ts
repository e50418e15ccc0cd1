import { identify } from "../add-ons/recognise.ts";
import type { InstanceMemory } from "../api/memory.ts";
import { countOf } from "../api/sleep.ts";
import { DEFAULT_WINDOW, type TrafficSpec } from "../api/traffic.ts";
import { keyOf, type KubeObject } from "../kubernetes/objects/object.ts";
import { podTemplatesOf, runningContainersOf } from "../kubernetes/objects/workloads.ts";
import { getIn, objectsIn, textOf } from "../util/json.ts";
import { cannotShowSilence, COUNTERS, ISTIO, type Counters } from "./counters.ts";
import { leadsTo, type ServiceFacts } from "../add-ons/services.ts";
import type { Survey } from "../add-ons/survey.ts";

/** One workload whose traffic is asked for. It holds all that the answer depends on, besides the time. */
export interface Subject {
  kind: string;
  namespace: string;
  name: string;
  replicas: number;
  window: string;
  /** The ways to measure it, the best first. */
  ways: Way[];
  /** By name: each Service that leads to it, and how many pods that has in all. */
  services: Record<string, number>;
  /** When we had it asleep, in milliseconds. */
  sleeps: { from: number; to: number }[];
}

export interface Way {
  counters: Counters;
  isOwn: boolean;
  /** Why it could not show silence, if there is a reason. */
  blindBecause?: string;
}

/** A Service, and the keys of all the workloads that it leads to. */
export interface Front {
  name: string;
  workloads: string[];
}

export function frontsOf(survey: Survey, services: readonly ServiceFacts[]): Front[] {
  return services.map((service) => ({
    name: service.name,
    workloads: survey.workloadsIn(service.namespace).flatMap((one) => (leadsTo(service, one) ? one.key : [])),
  }));
}

export interface SubjectOptions {
  spec: TrafficSpec;
  fronts?: readonly Front[];
  sleeps?: InstanceMemory["sleeps"];
}

/** Of an add-on's objects, the workloads that run. What only assists it, such as an exporter, has no use of its own. */
export function subjectsOf(
  objects: readonly KubeObject[],
  { spec, fronts = [], sleeps = [] }: SubjectOptions,
): Subject[] {
  const all = objects.flatMap((object) => {
    const [template] = object.kind === "Job" || object.kind === "CronJob" ? [] : podTemplatesOf(object);
    const replicas = Number(getIn(object, ["status", "desiredNumberScheduled"]) ?? countOf(object));
    return template ? { object, replicas, ...identify(object.metadata.name, runningContainersOf(template.spec)) } : [];
  });
  const counts = new Map(all.map(({ object, replicas }) => [keyOf(object), replicas]));
  const running = all.filter(({ replicas }) => replicas > 0);
  const measured = running.some(({ isAssistant }) => !isAssistant)
    ? running.filter(({ isAssistant }) => !isAssistant)
    : running;
  const { quietFor = DEFAULT_WINDOW, counter, alive } = spec;
  const own = counter && alive ? ownCounters(counter, alive) : undefined;

  const subjects = measured.map(({ object, replicas, addOn }): Subject => {
    const ways = (own ? [own] : [COUNTERS[addOn?.name ?? ""] ?? [], ISTIO].flat()).map((counters: Counters) => ({
      counters,
      isOwn: counters === own,
      blindBecause: counters === own ? undefined : whyBlind(counters, object),
    }));
    // A Service that also leads to someone else's pods cannot show that all of ours report.
    const services = fronts
      .filter(({ workloads }) => workloads.includes(keyOf(object)))
      .map(({ name, workloads }) => [name, workloads.reduce((sum, key) => sum + (counts.get(key) ?? Infinity), 0)]);
    const asleep = sleeps.filter(({ workload }) => workload === keyOf(object));
    const { namespace = "", name } = object.metadata;
    return {
      kind: object.kind,
      namespace,
      name,
      replicas,
      window: quietFor,
      ways,
      services: Object.fromEntries(services),
      sleeps: asleep.map(({ from, to }) => ({ from: Date.parse(from), to: Date.parse(to) })),
    };
  });
  // A feature's own selectors stand for all its workloads together.
  const replicas = subjects.reduce((sum, one) => sum + one.replicas, 0);
  return own ? subjects.slice(0, 1).map((first) => ({ ...first, replicas })) : subjects;
}

/** A namespace, as its gateway sees it. A gateway makes its counter at the first request, so none need be seen to exist. */
export function gatewaySubjects(
  namespace: string,
  { quietFor = DEFAULT_WINDOW, counter, alive }: TrafficSpec,
): Subject[] {
  if (!counter || !alive) return [];
  const ways = [{ counters: { counters: [counter], alive }, isOwn: true }];
  return [
    {
      kind: "Namespace",
      namespace,
      name: "its gateway",
      replicas: 1,
      window: quietFor,
      ways,
      services: {},
      sleeps: [],
    },
  ];
}

function whyBlind({ neverQuiet, blindSpot }: Counters, workload: KubeObject): string | undefined {
  const template = JSON.stringify(getIn(workload, ["spec", "template"]));
  const unseen = blindSpot?.pattern.test(template) ? blindSpot.cause : undefined;
  const cause = neverQuiet ?? unseen ?? otherServerIn(workload);
  return cause && cannotShowSilence(cause);
}

/** An add-on's counters say nothing of another server in its pod, which would stop with it. */
function otherServerIn(workload: KubeObject): string | undefined {
  const { name } = workload.metadata;
  const containers = runningContainersOf(podTemplatesOf(workload)[0]?.spec);
  const main = containers.find((container) => identify(name, [container]).addOn);
  if (!main) return undefined;
  const other = containers.find((container) => {
    const { addOn } = identify(name, [container]);
    if (addOn) return addOn !== identify(name, [main]).addOn;
    const serves = objectsIn(container.ports).some((port) => !/metrics|exporter|prom/.test(textOf(port.name)));
    return serves && identify(name, [main, container]).stranger !== undefined;
  });
  return other && `nothing counts the requests to its container ${textOf(other.name)}`;
}

const MATCHERS = /[a-zA-Z_]\w*\s*(=~|!~|!=|=)\s*"((?:[^"\\]|\\.)*)"/g;

/**
 * A feature's own selectors. A misspelt or dropped counter matches nothing, and would read as zero for ever. So it must
 * be seen to exist. A series that it only leaves out, such as that of the probes, shows as much.
 */
function ownCounters(counter: string, alive: string): Counters {
  const [name = ""] = counter.split("{");
  const choosing = [...counter.matchAll(MATCHERS)]
    // To leave out the empty value is to demand a label, whose name could be misspelt.
    .filter(([, operator = "", value = ""]) => !operator.startsWith("!") || ["", ".*"].includes(value))
    .map(([matcher]) => matcher);
  return { counters: [counter], alive, witness: choosing.length > 0 ? `${name}{${choosing.join(",")}}` : name };
}

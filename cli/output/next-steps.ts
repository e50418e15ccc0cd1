import { NextStep } from "../../shared/util/shell.ts";
import type { Block, Cell } from "./view.ts";
import { type JsonObject, rewritten } from "../../shared/util/json.ts";
import { Advice, type Message } from "../../shared/util/message.ts";
import { parseClusterArn } from "../../shared/aws/fleet/names.ts";

/** A next step must reach the cluster that the output is about, and judge by the same evidence. */

export interface Destination {
  kubeconfig?: string;
  context?: string;
  eks?: string;
  region?: string;
  prometheus?: string;
  prometheusLabel?: string[];
  prometheusAllowHttp?: boolean;
  window?: string;
}

const ASK_PROMETHEUS = ["cleanup", "new", "plan", "reconcile", "scan", "status", "watch", "why"];
const TAKE_A_WINDOW = ["new", "scan"];

/** The blocks, with the text of each step and each piece of advice written for this reader. */
export function withDestination(blocks: readonly Block[], destination: Destination): Block[] {
  return rewritten(blocks, (value) => {
    const { step, lead = "", advice } = value as Partial<Cell>;
    const next = step ?? advice;
    return next && { ...value, text: lead + writtenFor(destination, next) };
  }) as Block[];
}

export function writtenFor(destination: Destination, message: Message | NextStep): string {
  if (message instanceof NextStep) return withFlags(message, destination).line;
  return typeof message === "string" ? message : message.write((step) => withFlags(step, destination));
}

/** For `JSON.stringify`, which has called `toJSON` by the time that it hands over a value. */
export function replacerFor(destination: Destination): (this: JsonObject, key: string, value: unknown) => unknown {
  return function (key, value) {
    const given = this[key];
    return given instanceof Advice || given instanceof NextStep ? writtenFor(destination, given) : value;
  };
}

function withFlags(step: NextStep, destination: Destination): NextStep {
  const [program = "", ...rest] = step.words;
  // A fleet's own region need not be that of the cluster that a step is about.
  const place = rest[0] === "fleet" ? destination : { ...destination, ...step.cluster };
  const { kubeconfig, context, eks } = place;
  const address = parseClusterArn(eks ?? "");
  const region = rest.includes("--region") ? undefined : (address?.region ?? place.region);
  // The AWS CLI names a context by its cluster's ARN. Left as it is, the placeholder fails and harms nothing.
  const ofEks = address ? eks : "CONTEXT";
  if (program === "kubectl")
    return new NextStep([program, ...flagsOf({ kubeconfig, context: eks ? ofEks : context }), ...rest], step.file);
  if (program === "aws") return new NextStep([...step.words, ...flagsOf({ region })], step.file);
  if (program !== "housekeeper") return step;
  const namesItsCluster = rest[0] === "deploy" || rest[0] === "fleet" || rest.includes("--eks");
  const toCluster = address ? { eks } : { kubeconfig, context, eks, region };
  const flags = flagsOf(namesItsCluster ? { region } : toCluster);
  return new NextStep([program, ...flags, ...rest, ...trafficFlags(rest, destination)], step.file);
}

function trafficFlags([subcommand = "", ...rest]: readonly string[], destination: Destination): string[] {
  const { prometheus, prometheusLabel = [], prometheusAllowHttp, window } = destination;
  if (!prometheus || !ASK_PROMETHEUS.includes(subcommand) || rest.includes("--prometheus")) return [];
  return [
    ...flagsOf({ prometheus }),
    ...prometheusLabel.flatMap((label) => ["--prometheus-label", label]),
    ...(prometheusAllowHttp ? ["--prometheus-allow-http"] : []),
    ...flagsOf(TAKE_A_WINDOW.includes(subcommand) ? { window } : {}),
  ];
}

function flagsOf(flags: Record<string, string | undefined>): string[] {
  return Object.entries(flags).flatMap(([name, value]) => (value ? [`--${name}`, value] : []));
}

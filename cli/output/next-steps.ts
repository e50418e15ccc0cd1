import { lineOf, writtenSteps, type NextStep } from "../../shared/util/shell.ts";
import type { Block, Cell } from "./view.ts";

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

export function withDestination(blocks: readonly Block[], destination: Destination): Block[] {
  const visit = (value: unknown): unknown => {
    if (typeof value === "string") return addressed(value, destination);
    if (Array.isArray(value)) return value.map(visit);
    if (typeof value !== "object" || value === null) return value;
    const { step, lead = "" } = value as Partial<Cell>;
    if (step) return { ...value, text: lead + lineOf(withFlags(step, destination)) };
    return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, visit(inner)]));
  };
  return blocks.map((block) => (block.kind === "file" ? block : (visit(block) as Block)));
}

/** Undefined for a text that `command` did not write, such as one that a user has quoted. */
export function stepOf(line: string): NextStep | undefined {
  return writtenSteps.get(line);
}

/** A message, with each of our own steps in it written for this reader. */
export function addressed(message: string, destination: Destination): string {
  const parts = message.split("`").map((part, index, all) => {
    const step = index > 0 && index < all.length - 1 && stepOf(part);
    return step ? lineOf(withFlags(step, destination)) : part;
  });
  return parts.join("`");
}

function withFlags(step: NextStep, destination: Destination): NextStep {
  const { kubeconfig, context, eks, region } = destination;
  const [program = "", ...rest] = step.words;
  // We do not know the context of an EKS cluster. Left as it is, the placeholder fails and harms nothing.
  if (program === "kubectl")
    return { ...step, words: [program, ...flagsOf({ kubeconfig, context: eks ? "CONTEXT" : context }), ...rest] };
  if (program !== "housekeeper") return step;
  const namesItsCluster = rest[0] === "deploy" || rest[0] === "fleet" || rest.includes("--eks");
  const place = flagsOf(namesItsCluster ? { region } : { kubeconfig, context, eks, region });
  return { ...step, words: [program, ...place, ...rest, ...trafficFlags(rest, destination)] };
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

import { fleetCommand } from "../../../shared/aws/fleet/command.ts";
import type { AwsAccess } from "../../access/aws.ts";
import type { Control, FleetTable } from "../../../shared/aws/fleet/rows.ts";
import { DynamoTable } from "../../../shared/aws/fleet/table.ts";
import { type ClusterOverview, type FleetOverview, overviewOf, problemsOf } from "./overview.ts";
import { InputError } from "../../../shared/util/errors.ts";
import { SqsQueue } from "../../../shared/aws/fleet/queue.ts";
import { countLosses } from "../../../shared/aws/fleet/guard.ts";
import { deployedStack } from "../deploy/deployed.ts";
import { counted, didYouMean } from "../../../shared/util/text.ts";
import { endOfWindow } from "../../../shared/aws/fleet/messages.ts";
import { fleetStackName, parseClusterArn } from "../../../shared/aws/fleet/names.ts";
import { hasWorkerDied } from "../../../shared/aws/fleet/unfinished.ts";
import { isStale } from "../../../shared/aws/fleet/dispatch.ts";
import { sortedBy } from "../../../shared/util/collections.ts";
import { advice } from "../../../shared/util/message.ts";
import { aboutCluster } from "../../access/about-cluster.ts";

/** What a person does with a fleet's table and queue. */
export class Hub {
  readonly #fleet: string;
  readonly #aws: AwsAccess;
  readonly #table: FleetTable;

  constructor(fleet: string, aws: AwsAccess) {
    this.#fleet = fleet;
    this.#aws = aws;
    this.#table = new DynamoTable(fleet, aws.config);
  }

  async status(): Promise<FleetOverview> {
    const [state, stack] = await Promise.all([
      this.#table.readAll(),
      // Whoever may read the table need not be allowed to read the stack.
      deployedStack(fleetStackName(this.#fleet), this.#aws).catch(() => undefined),
    ]);
    const { mode, discoveryProblems } = state.control;
    const [now, intervalMs] = [Date.now(), Number(stack?.options.scheduleMinutes ?? 15) * 60_000];
    const clusters = sortedBy(state.clusters, ({ cluster }) => cluster).map((row) => {
      const { cluster, result } = row;
      const overview = overviewOf(cluster, result, result && mode !== "paused" && isStale(result, now, intervalMs));
      return aboutCluster({ eks: cluster }, hasWorkerDied(row, now) ? withDeadWorker(overview) : overview);
    });
    const removals = countLosses(state, now).flatMap((count) => {
      const losing = new Set(count.losing);
      const approved = state.clusters.flatMap(({ cluster, result }) =>
        !losing.has(cluster) &&
        result?.removals.some(({ feature, lossSince }) => feature === count.feature && lossSince !== undefined)
          ? cluster
          : [],
      );
      return approved[0] ? { ...count, approved } : losing.size > 0 ? count : [];
    });
    const held = removals
      .filter(({ isHeld }) => isHeld)
      .map(({ feature, losing, lost, limit }) => ({
        subject: feature,
        message: advice`it is held everywhere: ${counted(losing.length, "cluster")} would lose it${lost.length > 0 ? ` and ${lost.length} already did` : ""}, and the limit is ${limit}; if that is meant, run ${fleetCommand(this.#fleet, "approve", feature)}`,
      }));
    const discovery = discoveryProblems.map((message) => ({ subject: "Discovery", message }));
    return { fleet: this.#fleet, mode, clusters, removals, problems: [...held, ...discovery, ...problemsOf(clusters)] };
  }

  /** Returns the clusters whose loss of the feature is approved. One that reports it later is counted afresh. */
  async approve(feature: string, dryRun: boolean): Promise<string[]> {
    const state = await this.#table.readAll();
    const counts = countLosses(state, Date.now()).filter(({ isHeld }) => isHeld);
    const count = counts.find((one) => one.feature === feature);
    if (!count) {
      const held = counts.map((one) => one.feature);
      throw new InputError(
        `${feature} is not held${didYouMean(feature, held)}; ${held.length > 0 ? `held: ${held.join(", ")}` : "nothing is"}`,
      );
    }
    // The rows' own times, since this machine's clock may be wrong.
    const reported = state.clusters
      .flatMap(({ result }) => result?.removals ?? [])
      .flatMap((one) => (one.feature === feature && one.lossSince) || []);
    const approvedAt = Math.max(...reported, state.holds.get(feature)?.heldSince ?? 0);
    if (!dryRun) await this.#table.updateHold(feature, { approvedAt });
    return count.losing;
  }

  async setMode(mode: Control["mode"]): Promise<void> {
    await this.#table.updateControl({ mode });
  }

  /** Each name is an ARN, or the name of one enrolled cluster. With none, every cluster is woken. */
  async wake(names: readonly string[]): Promise<string[]> {
    const { clusters: rows, control } = await this.#table.readAll();
    if (control.mode === "paused")
      throw new InputError(
        advice`the fleet is paused, so no pass would run; ${fleetCommand(this.#fleet, "resume")} ends that`,
      );
    const enrolled = rows.map(({ cluster }) => cluster);
    const clusters = names.length > 0 ? [...new Set(names.map((name) => this.#find(name, enrolled)))] : enrolled;
    const now = Date.now();
    const [failure] = await new SqsQueue(this.#fleet, this.#aws.config).send(
      clusters.map((cluster) => ({ cluster, due: endOfWindow(now) })),
      now,
    );
    if (failure) throw new InputError(`not every cluster was woken: ${failure}`);
    return clusters;
  }

  /** Makes the next tick look for clusters. Returns false if these credentials do not reach the hub. */
  requestDiscovery(): Promise<boolean> {
    return this.#table.updateControl({ discoveredAt: 0 }).catch(() => false);
  }

  #find(name: string, enrolled: readonly string[]): string {
    const nameOf = (arn: string): string => parseClusterArn(arn)?.name ?? arn;
    const [found, ...more] = enrolled.filter((arn) => arn === name || nameOf(arn) === name);
    if (!found)
      throw new InputError(`the fleet ${this.#fleet} has no cluster ${name}${didYouMean(name, enrolled.map(nameOf))}`);
    if (more.length > 0)
      throw new InputError(`${more.length + 1} clusters are named ${name}; give an ARN, such as ${found}`);
    return found;
  }
}

function withDeadWorker(overview: ClusterOverview): ClusterOverview {
  const { problemCount, problems } = overview;
  const problem = "a pass began and stored no result; its worker may have run out of time or memory, so read its log";
  return { ...overview, health: "Failing", problemCount: problemCount + 1, problems: [problem, ...problems] };
}

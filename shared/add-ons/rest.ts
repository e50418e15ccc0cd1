import type { Profile } from "./profile.ts";
import { Survey } from "./survey.ts";
import { groupBy, memoised } from "../util/collections.ts";

/** Which workloads are at rest, and through which workloads any other object is reached. */
export class Rest {
  readonly #survey: Survey;
  readonly #scalers: ReadonlyMap<string, string>;
  /** The workloads of which a Pod or a Job still runs. */
  readonly #busy: ReadonlySet<Profile>;
  readonly #deployed: ReadonlyMap<string | undefined, Profile[]>;
  readonly #applicationsIn = memoised((namespace: string) =>
    this.#survey.workloadsIn(namespace).filter(({ pods }) => !pods?.addOn && !pods?.isAssistant),
  );

  /** `scalers` says, by `NAMESPACE/NAME`, what may bring a workload up from zero. */
  constructor(survey: Survey, scalers: ReadonlyMap<string, string>) {
    this.#survey = survey;
    this.#scalers = scalers;
    const running = survey.profiles.filter((one) => one.pods?.madeBy && !one.pods.isFinished);
    this.#busy = new Set(running.map((one) => survey.workloadOf(one)));
    this.#deployed = groupBy(survey.workloads, ({ pods }) => pods?.deployedBy);
  }

  /** What may start its pods for a request. An add-on that followed it would be starting up inside that request. */
  wakerOf({ ref, pods }: Profile): string | undefined {
    return this.#scalers.get(`${ref.namespace}/${ref.name}`) ?? pods?.wokenBy;
  }

  isBusy(workload: Profile): boolean {
    return this.#busy.has(workload);
  }

  isAtRest(workload: Profile): boolean {
    const { pods } = workload;
    return pods?.isFinished || (pods?.stopped === "drained" && !this.isBusy(workload) && !this.wakerOf(workload));
  }

  /**
   * The workloads for whose sake an object holds an address. Undefined if it may call in its own right. `home` is the
   * namespace of that address.
   */
  workloadsBehind(holder: Profile, home: string): readonly Profile[] | undefined {
    const { pods, ref, key, deploysTo } = holder;
    if (pods) return [pods.isFinished ? holder : this.#survey.workloadOf(holder)];
    if (deploysTo !== undefined) return this.#deployed.get(key) ?? this.#applicationsIn(deploysTo || home);
    if (ref.group !== "" || (ref.kind !== "ConfigMap" && ref.kind !== "Secret")) return undefined;
    const users = this.#survey.usersOf(key);
    return users.length > 0 ? users : this.#applicationsIn(ref.namespace);
  }
}

import type { Subject as TrafficSubject } from "../../traffic/subject.ts";
import type { ChangeReason } from "../../api/report.ts";
import type { Traffic } from "../../api/traffic.ts";
import type { Asking, Edge, Finding } from "../judge/graph.ts";
import type { Mode } from "../judge/mode.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import type { Recalled } from "../units/recall.ts";
import { Claims, type Standing } from "../../features/claims.ts";
import type { Reader } from "../../reading/reader.ts";
import type { Unit } from "../units/unit.ts";
import type { Message } from "../../util/message.ts";

/** What was read, and the units that it bears on. */
export interface Facts {
  snapshot: Snapshot;
  units: readonly Unit[];
  claims: Claims;
  mode: Mode;
}

/** The means to find out more. */
export interface Means {
  snapshot: Snapshot;
  mode: Mode;
  reader: Reader;
  /** Unset if whoever asks has named no Prometheus. It gives nothing if something more urgent is waiting, such as a wake. */
  measure?: (subjects: readonly TrafficSubject[]) => Promise<ReadonlyMap<TrafficSubject, Traffic> | undefined>;
}

/** One kind of reason for a unit to run. A source knows nothing of the others, or of commands. */
export interface Source {
  edges?: (facts: Facts) => Edge[];
  findings?: (facts: Facts & { recalled: ReadonlyMap<string, Recalled> }) => Finding[];
  /** For evidence that takes a request. It is asked only about the units whose removal is in question. */
  gather?: (units: readonly Unit[], means: Means) => Promise<Finding[]>;
}

/** The finding that a unit stays, and that no grace period runs. */
export function kept({ key }: Unit, reason: ChangeReason, message?: Message): Finding {
  return { unit: key, hold: { says: "kept", reason, message } };
}

/** An object that is ours, or asleep, comes and goes by our doing. So it is not remembered as an asker. */
export function askingIf({ via, isRunning }: Standing, asking: Asking): Pick<Edge, "asking"> {
  return via.length === 0 || isRunning ? { asking } : {};
}

import type { Change } from "../../api/report.ts";

/** What kind of pass a caller asks for. */
export interface PassRequest {
  dryRun?: boolean;
  /** With `dryRun`: what will be due once the grace periods are over, if nothing else changes. */
  looksAhead?: boolean;
  /** A person's cleanup, of these features or policies, or of all. */
  cleanup?: { skipGracePeriod?: boolean; features?: readonly string[] };
  /** Set if the caller tells people of marks. It is then given, once, those that passes without this have made. */
  announces?: boolean;
}

type Named = Pick<Change, "feature" | "policy">;

/** What follows from the request. The stages ask this, and never what kind of pass it is. */
export interface Mode {
  /** A preview also shows the steps that wait for earlier ones. A real pass plans those after observing again. */
  isPreview: boolean;
  /** Set for a preview of the passes that run elsewhere, perhaps with means that it lacks. */
  forecasts: boolean;
  /** Set for a preview of all that follows once the grace periods are over. */
  looksAhead: boolean;
  /** Whether it installs what is needed. If not, it puts back only what it has itself just removed. */
  installs: boolean;
  /** Whether it marks and removes the objects of this feature or add-on. */
  removes: (named: Named) => boolean;
  removesOrphans: boolean;
  waitsOutGracePeriod: boolean;
  /** Whether the mass-deletion limit and a fleet's permits apply. They stand in for a person's judgement. */
  isUnattended: boolean;
  /** Whether a person has decided about this feature. That ends the holds which wait for one. */
  isDecided: (named: Named) => boolean;
  /** The features that a person has named. Only these go in spite of a doubt about their use. */
  named: readonly string[];
  announces: boolean;
}

export function modeOf({ dryRun = false, looksAhead = false, cleanup, announces = false }: PassRequest): Mode {
  const named = cleanup?.features ?? [];
  const isChosen = ({ feature, policy = feature }: Named): boolean =>
    named.length === 0 || named.includes(feature) || named.includes(policy);
  return {
    isPreview: dryRun,
    forecasts: dryRun && !cleanup,
    looksAhead: dryRun && looksAhead,
    installs: !cleanup,
    removes: isChosen,
    removesOrphans: cleanup !== undefined,
    waitsOutGracePeriod: !cleanup?.skipGracePeriod && !(dryRun && looksAhead),
    isUnattended: !cleanup && !(dryRun && looksAhead),
    isDecided: (one) => cleanup !== undefined && isChosen(one),
    named,
    announces,
  };
}

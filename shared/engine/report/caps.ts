import { CLUSTER_REF, type Notice } from "../../api/report.ts";
import { groupBy } from "../../util/collections.ts";

/** With these, a report stays far below the 6 MB that Lambda returns, whatever the cluster holds. */
export const MAX_NOTICES_PER_SUBJECT = 20;
export const MAX_NOTICES = 500;

/** The first notices about each subject, and the first of all. Those that are left out are counted. */
export function capped<Reason>(notices: readonly Notice<Reason>[]): Notice<Reason>[] {
  const groups = groupBy(notices, ({ subject, reason }) => JSON.stringify([subject, reason]));
  const listed = new Set([...groups.values()].flatMap((group) => group.slice(0, MAX_NOTICES_PER_SUBJECT)));
  const counts = [...groups.values()].flatMap((group) => countOf(group.slice(MAX_NOTICES_PER_SUBJECT)));
  const all = [...notices.filter((notice) => listed.has(notice)), ...counts];
  if (all.length <= MAX_NOTICES) return all;

  // Each reason gets its share, so that a flood of one cannot hide another from a person or a metric.
  const byReason = [...groupBy(all, ({ reason }) => reason).values()];
  const share = Math.floor(MAX_NOTICES / byReason.length) - 1;
  return byReason.flatMap((group) => [...group.slice(0, share), ...countOf(group.slice(share), CLUSTER_REF)]);
}

function countOf<Reason>(omitted: readonly Notice<Reason>[], subject = omitted[0]?.subject): Notice<Reason>[] {
  const [first] = omitted;
  return first && subject
    ? [{ subject, reason: first.reason, message: `and ${omitted.length} more of this sort` }]
    : [];
}

import { SLEEP_POLICIES } from "../../../shared/api/names.ts";
import { DEFAULT_POLICY_GRACE_PERIOD } from "../../../shared/api/sleep-policy.ts";
import { matches, NEVER_MATCHED } from "../../../shared/features/coverage.ts";
import type { Policy } from "../../../shared/features/policy.ts";
import { bareObject, type KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import { indexBy, sortedBy } from "../../../shared/util/collections.ts";

const MIN_NAMESPACES = 3;
/** Tools put these on namespaces of every purpose. */
const SAYS_NOTHING = /^pod-security\.|istio|linkerd|^app\.kubernetes\.io\/managed-by$|^helm\.|^housekeeper\.dev\//;
/** Production goes unchanged for days too. So `applications` is suggested only under a label that says otherwise. */
const FOR_A_WHILE =
  /(^|[^a-z])(previews?|reviews?|pr|pull-request|ephemeral|dev|development|test|testing|sandbox)([^a-z]|$)/;
const NAME_LABEL = "kubernetes.io/metadata.name";

/** What a policy could do in one namespace. */
export interface Prospect {
  namespace: KubeObject;
  /** The states of its add-ons that can sleep, and that no feature has. */
  states: string[];
  hasRestingWorkload: boolean;
  isUnchanged: boolean;
}

export interface Choice {
  policy: KubeObject;
  prospects: Prospect[];
  isForPreviews: boolean;
  /** Set if the cluster has that policy already, so that it is worth printing only with more fields. */
  isInstalled?: boolean;
  /** Set if it only lists namespaces, which is worth it only for what follows callers. */
  isByName?: boolean;
}

function wordOf(label: string): string {
  const [key = "", value = ""] = label.split("=");
  return (/^(|true|enabled|yes)$/.test(value) ? key.slice(key.indexOf("/") + 1) : value).toLowerCase();
}

function labelsOf({ metadata: { labels = {} } }: KubeObject): string[] {
  return Object.entries(labels).flatMap(([key, value]) => (SAYS_NOTHING.test(key) ? [] : `${key}=${value}`));
}

function saysPreview(label: string): boolean {
  return FOR_A_WHILE.test(wordOf(label)) && !/prod/.test(wordOf(label));
}

export function mayBePreview(namespace: KubeObject): boolean {
  return labelsOf(namespace).some(saysPreview);
}

/** The policy that covers the most namespaces with something to save: an installed one, or one for a label that they share. */
export function choosePolicy(all: readonly Prospect[], installed: readonly Policy[]): Choice | undefined {
  const eligible = all.filter(({ namespace: { metadata } }) => !NEVER_MATCHED.includes(metadata.name));
  const free = eligible.filter(({ namespace }) => !installed.some((policy) => matches(policy, namespace)));
  const byLabel = sortedBy(
    indexBy(free, ({ namespace }) => labelsOf(namespace)),
    ([label]) => label,
  );
  const choices = [
    ...byLabel.flatMap(([label, sharing]): Choice[] => {
      const [[key = "", value = ""], isForPreviews] = [label.split("="), saysPreview(label)];
      const prospects = sharing.filter(({ states }) => states[0] ?? isForPreviews);
      const policy = policyNamed(wordOf(label), { matchLabels: { [key]: value } });
      return prospects.length >= MIN_NAMESPACES ? [{ policy, prospects, isForPreviews }] : [];
    }),
    ...installed.flatMap((policy): Choice[] => {
      const { object, covers } = policy;
      const labels = Object.entries(covers?.namespaceSelector.matchLabels ?? {}).map((pair) => pair.join("="));
      const prospects = eligible.filter(({ namespace }) => matches(policy, namespace));
      const bare = { ...bareObject(SLEEP_POLICIES, object.metadata.name), spec: object.spec };
      return covers?.applications
        ? []
        : [{ policy: bare, prospects, isForPreviews: labels.some(saysPreview), isInstalled: true }];
    }),
  ];
  const [best] = choices
    .map((choice) => {
      const count = (test: (one: Prospect) => boolean): number => choice.prospects.filter(test).length;
      const hasState =
        (...wanted: string[]) =>
        ({ states }: Prospect) =>
          !choice.isInstalled && states.some((one) => wanted.includes(one));
      const sure = count((one) => hasState("idle")(one) || isResting(one) || (choice.isForPreviews && one.isUnchanged));
      return { choice, sure, unsettled: count(hasState("idle", "unknown")) };
    })
    .filter(({ sure, unsettled }) => sure + unsettled > 0)
    .toSorted(
      (a, b) => b.sure - a.sure || b.unsettled - a.unsettled || a.choice.prospects.length - b.choice.prospects.length,
    );
  return best?.choice ?? byName(free);
}

export function isResting({ states, hasRestingWorkload }: Prospect): boolean {
  return hasRestingWorkload && states.some((state) => state !== "asleep");
}

function byName(free: readonly Prospect[]): Choice | undefined {
  const isAbandoned = (one: Prospect): boolean => one.isUnchanged && mayBePreview(one.namespace);
  const some = free.filter((one) => isResting(one) || isAbandoned(one));
  const isForPreviews = some.every(({ namespace }) => mayBePreview(namespace));
  const prospects = isForPreviews ? some : some.filter(isResting);
  const values = prospects.map(({ namespace }) => namespace.metadata.name);
  const policy = policyNamed(values.length === 1 ? (values[0] ?? "") : "resting", {
    matchExpressions: [{ key: NAME_LABEL, operator: "In", values }],
  });
  return values.length > 0 ? { policy, prospects, isForPreviews, isByName: true } : undefined;
}

function policyNamed(word: string, namespaceSelector: object): KubeObject {
  const spec = { namespaceSelector, gracePeriod: DEFAULT_POLICY_GRACE_PERIOD };
  return { ...bareObject(SLEEP_POLICIES, word.replace(/[^a-z0-9]+/g, "-")), spec };
}

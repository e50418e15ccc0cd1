import { setTimeout as sleep } from "node:timers/promises";
import { isCalled, type AskerName } from "../run/needs-of.ts";
import { reportStatusOf, type TeamView } from "./report.ts";
import { UsageError } from "../../process/exit.ts";
import { LABEL, SYSTEM_NAMESPACE } from "../../../shared/api/names.ts";
import {
  askerDigest,
  isFailed,
  type AskerEntry,
  type ReportStatus,
  type ServiceEntry,
} from "../../../shared/api/service-report.ts";
import { defaultSettings } from "../../../shared/api/settings.ts";
import { Client } from "../../../shared/kubernetes/client/client.ts";
import { ApiError, UnreachableError } from "../../../shared/kubernetes/client/errors.ts";
import { listableKinds } from "../../../shared/kubernetes/client/listable-kinds.ts";
import {
  describeRef,
  groupKindOf,
  groupOf,
  kindRef,
  type KubeObject,
  type ObjectRef,
} from "../../../shared/kubernetes/objects/object.ts";
import { CONFIG_MAPS, SECRETS, type Resource } from "../../../shared/kubernetes/objects/resources.ts";
import { evaluateDefinition } from "../../../shared/openapi/match.ts";
import { compileRules } from "../../../shared/openapi/rules.ts";
import { definitionSources } from "../../../shared/reading/definition-sources.ts";
import { formatDuration } from "../../../shared/util/duration.ts";
import { InputError, messageOf } from "../../../shared/util/errors.ts";
import { didYouMean } from "../../../shared/util/text.ts";
import { advice, bare, joined, type Message } from "../../../shared/util/message.ts";
import { messageIn } from "../../access/stored-message.ts";

const POLL_MS = 500;
/** With a watcher, a pass has reported well within this. */
const SILENCE_MS = 10_000;
/** A pass may have read the object just before its last change. The one that follows reports within this. */
const SETTLE_MS = 3_000;

export interface WaitOptions {
  timeoutMs: number;
  signal?: AbortSignal;
  onProgress: (message: string) => void;
}

interface Sight {
  live: KubeObject;
  status?: ReportStatus;
  /** What the report says of the object, and whether that is about this very version. */
  entry?: AskerEntry;
  isCurrent: boolean;
}

/** Waits until all that this version of an object asks for can serve it, or cannot. It runs no pass, and writes nothing. */
export async function waitFor(
  client: Client,
  name: AskerName,
  { timeoutMs, signal, onProgress }: WaitOptions,
): Promise<TeamView> {
  const resource = await resourceCalled(client, name);
  const ref = { ...kindRef(resource, name.namespace), name: name.name };
  const [subject, namespace, started] = [describeRef(ref), name.namespace || SYSTEM_NAMESPACE, Date.now()];
  const result = (entry: AskerEntry | undefined, causes: Message[], notes: string[] = []): TeamView => ({
    namespace,
    askers: entry ? [entry] : [],
    problems: causes.map((message) => ({ subject, message })),
    notes,
  });
  let listed: { at: number; version: string } | undefined;
  for (;;) {
    const sight = await look(client, resource, ref, namespace).catch((error: unknown) => {
      // A server that restarts is no reason to fail a pipeline.
      if (error instanceof UnreachableError || (error instanceof ApiError && error.status >= 429))
        return messageOf(error);
      throw error;
    });
    const entry = typeof sight !== "string" && sight.isCurrent ? sight.entry : undefined;
    const unready = entry?.services.filter(({ state }) => state !== "Ready") ?? [];
    const failures = unready.filter(isFailed);
    if (entry && (unready.length === 0 || failures.length > 0)) return result(entry, failures.map(describeService));
    if (typeof sight !== "string") {
      if (sight.entry) listed = { at: Date.now(), version: sight.entry.version };
      else if (sight.status?.omitted)
        return result(undefined, [`the ServiceReport of ${namespace} is full, and may have left it out`]);
      // With no edit, it is the report that has been lost.
      else if (
        listed &&
        listed.version !== askerDigest(sight.live) &&
        Date.now() - listed.at >= SETTLE_MS &&
        !asksByName(sight.live)
      )
        return result(undefined, [], [`${subject} asks for no feature any more.`]);
    }
    const waitedMs = Date.now() - started;
    const awaited = entry
      ? joined(unready.map(describeService), "; ")
      : typeof sight === "string"
        ? sight
        : whyUnreported(sight, waitedMs >= Math.min(SILENCE_MS, timeoutMs));
    if (waitedMs >= timeoutMs)
      return result(entry, [advice`it is not ready after ${formatDuration(timeoutMs)}: ${awaited}`]);
    onProgress(`Waiting: ${bare(awaited)}`);
    await sleep(Math.min(POLL_MS, timeoutMs - waitedMs), undefined, { signal });
  }
}

function describeService(service: ServiceEntry): Message {
  return advice`${service.feature && `${service.feature}: `}${messageIn(service)}`;
}

function whyUnreported({ entry, live }: Sight, isOverdue: boolean): string {
  const state = `no pass has reported on ${entry ? "this version of it" : "it"}`;
  if (!isOverdue) return `${state} yet`;
  const isUnlabelled =
    groupKindOf(live) === groupKindOf(CONFIG_MAPS) && live.metadata.labels?.[LABEL.openapi] !== "true";
  const nothing = isUnlabelled
    ? `it lacks the label ${LABEL.openapi}=true, or `
    : entry || asksByName(live)
      ? ""
      : "it asks for no valid feature, or ";
  return `${state}, so ${nothing}no pass seems to be running. On a schedule alone, one runs every few minutes`;
}

function asksByName(object: KubeObject): boolean {
  const sources = definitionSources(defaultSettings()).filter(({ type }) => groupKindOf(type) === groupKindOf(object));
  const texts = sources
    .flatMap((source) => source.definitionsIn(object))
    .flatMap((raw) => ("text" in raw ? raw.text : []));
  return texts.some((text) => evaluateDefinition(text, compileRules([])).requested.length > 0);
}

async function resourceCalled(client: Client, { kind, namespace }: AskerName): Promise<Resource> {
  const { resources } = await listableKinds(client);
  const resource = resources.find((one) => isCalled(kind, one, one.plural));
  if (!resource)
    throw new InputError(
      `the cluster has no kind ${kind}${didYouMean(
        kind,
        resources.map((one) => one.kind),
      )}`,
    );
  if (resource.kind === SECRETS.kind) throw new InputError("Housekeeper reads no Secret, so none asks for a feature");
  if (resource.namespaced === (namespace !== "")) return resource;
  throw new UsageError(`a ${resource.kind} is named as ${resource.namespaced ? "KIND/NAMESPACE/NAME" : "KIND/NAME"}`);
}

/** The object is read after the report, so that an edit in between is never missed. */
async function look(client: Client, resource: Resource, ref: ObjectRef, namespace: string): Promise<Sight> {
  const status = await reportStatusOf(client, namespace);
  const entry = status?.askers?.find(
    (one) => one.kind === ref.kind && one.name === ref.name && groupOf(one.apiVersion) === ref.group,
  );
  // Its digest is that of the version in which the pass read it.
  const live = await client.get({ ...resource, apiVersion: entry?.apiVersion ?? resource.apiVersion }, ref);
  if (!live || live.metadata.deletionTimestamp) throw new InputError(`there is no ${describeRef(ref)}`);
  return { live, status, entry, isCurrent: entry?.version === askerDigest(live) };
}

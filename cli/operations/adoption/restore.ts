import type { Client } from "../../../shared/kubernetes/client/client.ts";
import { exclusively, type CommandOptions } from "../../access/exclusively.ts";
import type { Report } from "../../../shared/api/report.ts";
import { preview, type Snapshot } from "../../../shared/engine/index.ts";
import { ChangeSet } from "../../access/change-set.ts";
import { Discovery } from "../../../shared/kubernetes/client/discovery.ts";
import {
  SAVED_COPY_DAYS,
  SAVED_COPY_PREFIX,
  savedCopiesName,
  savedCopySchema,
  type SavedCopy,
} from "../../../shared/api/saved-copy.ts";
import { isService, keyOf, type KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import { CONFIG_MAPS, type Resource } from "../../../shared/kubernetes/objects/resources.ts";
import { SYSTEM_NAMESPACE } from "../../../shared/api/names.ts";
import { InputError } from "../../../shared/util/errors.ts";
import { hasStatus } from "../../../shared/kubernetes/client/errors.ts";
import { withoutAssigned, withoutNodePorts } from "./assigned.ts";
import { retryOnConflict } from "../../access/retry-on-conflict.ts";
import { withFieldsHandedToHelm } from "./hand-back.ts";
import { asObject } from "../../../shared/util/json.ts";
import { nextStep } from "../../../shared/util/shell.ts";
import { allDependencies, dependencyGraph } from "../../../shared/features/dependencies.ts";
import { advice } from "../../../shared/util/message.ts";

const RESTORE_MANAGER = "housekeeper-restore";

/** Brings back the adopted objects that were removed. They come back released, so no pass removes them again. */
export function restore(base: Client, names: readonly string[], options: CommandOptions): Promise<Report> {
  return exclusively(base, options, async (client) => {
    const { snapshot } = (await preview(client)).decision;
    const changeSet = new ChangeSet(options.dryRun === true);
    const discovery = new Discovery(client);
    const dependencies = (name: string): string[] => allDependencies(dependencyGraph(snapshot.features), name);
    const stores = await Promise.all(
      names.map(async (name) => ({ name, store: await storeOf(client, snapshot, name) })),
    );

    for (const { name, store } of stores.toSorted(
      (a, b) => dependencies(a.name).length - dependencies(b.name).length,
    )) {
      const { copies, unreadable } = readSavedCopies(store);
      for (const key of unreadable) changeSet.refuse(store, `the copy under ${key} is unreadable`);
      for (const object of inDeclaredOrder(
        copies.map((copy) => copy.object),
        snapshot,
        name,
      )) {
        const resolution = await discovery.resolve(object);
        if (resolution.state !== "served")
          changeSet.refuse(object, `the cluster no longer serves ${object.apiVersion}`);
        else if (await client.get(resolution.resource, object.metadata))
          changeSet.keep(object, "it exists", { feature: name });
        else
          await changeSet.write("restore", object, () => recreate(client, resolution.resource, object), {
            feature: name,
          });
      }
      for (const other of dependencies(name).filter(
        (one) => !names.includes(one) && savedFeatures(snapshot).includes(one),
      )) {
        changeSet.note(
          advice`${name} depends on ${other}, which has saved copies too: ${nextStep("housekeeper", "restore", other)}.`,
        );
      }
    }
    return changeSet.report;
  });
}

function savedFeatures({ savedCopies }: Snapshot): string[] {
  return savedCopies.map(({ metadata }) => metadata.name.slice(SAVED_COPY_PREFIX.length));
}

async function storeOf(client: Client, snapshot: Snapshot, name: string): Promise<KubeObject> {
  const store = await client.get(CONFIG_MAPS, { namespace: SYSTEM_NAMESPACE, name: savedCopiesName(name) });
  if (store) return store;
  const others = savedFeatures(snapshot).join(", ") || "none";
  const rule = `only adopted objects are saved, for ${SAVED_COPY_DAYS} days`;
  const isFeature = snapshot.features.some(({ id }) => id === name);
  const wayBack = isFeature
    ? advice` To bring back what Housekeeper itself created or put to sleep, run ${nextStep("housekeeper", "enable", name)}.`
    : "";
  throw new InputError(
    advice`there are no saved copies of "${name}": ${rule}.${wayBack} Features with copies: ${others}`,
  );
}

function inDeclaredOrder(objects: KubeObject[], { features }: Snapshot, name: string): KubeObject[] {
  const declared = features.find(({ id }) => id === name)?.templates.map(({ manifest }) => keyOf(manifest)) ?? [];
  return objects.toSorted((a, b) => declared.indexOf(keyOf(a)) - declared.indexOf(keyOf(b)));
}

/** A Service gets its old address and node ports back, unless another has taken them since. */
async function recreate(client: Client, resource: Resource, object: KubeObject): Promise<void> {
  const created = await client.create(resource, object, { manager: RESTORE_MANAGER }).catch((error: unknown) => {
    if (!hasStatus(error, 422) || !isService(object) || !error.message.includes("allocated")) throw error;
    return client.create(resource, withoutNodePorts(withoutAssigned(object)), { manager: RESTORE_MANAGER });
  });
  await retryOnConflict(client, resource, created, async (live) => {
    const managedFields = withFieldsHandedToHelm(live, RESTORE_MANAGER);
    return managedFields !== undefined && client.patch(resource, live, { metadata: { managedFields } });
  });
}

export function readSavedCopies(configMap: KubeObject): { copies: SavedCopy[]; unreadable: string[] } {
  const read = Object.entries(asObject(configMap.data)).map(([key, text]) => {
    try {
      return savedCopySchema.parse(JSON.parse(String(text)));
    } catch {
      return key;
    }
  });
  return {
    copies: read.filter((item) => typeof item !== "string"),
    unreadable: read.filter((item) => typeof item === "string"),
  };
}

import { describeObject, type KubeObject } from "../kubernetes/objects/object.ts";
import { podTemplatesOf, runningContainersOf } from "../kubernetes/objects/workloads.ts";
import { getIn, objectsIn, own, textOf, type JsonObject } from "../util/json.ts";
import { clip } from "../util/text.ts";
import { Allowance } from "./limits.ts";
import { addOnIn, commandLineOf, identify } from "./recognise.ts";
import { secretUsesIn } from "./secret-uses.ts";
import { noteStorageSettings, type StorageSettings } from "./storage-settings.ts";
import { profileOf } from "./profile.ts";
import { AddressBook } from "../addresses/address-book.ts";
import { Variables } from "./variables.ts";
import type { KnownAddOn, Store } from "../api/known-add-on.ts";

/** Rule 12, "a sleep can be undone": whether a workload has data that would not outlast its pods. */

interface Setup {
  container: JsonObject;
  /** The value that its flags or variables give a setting, or else every value that a file does. */
  values: (name: string) => string[];
  /** Whether a Secret may hold more settings. */
  isPartlyHidden: boolean;
}

/** Each of the directories is written to. With `isGuess`, only one of them is. */
type Place = { directories: string[]; isGuess?: boolean; imageVolume?: string } | undefined;

/** By the name of each add-on that keeps data: where. Undefined if it is set up to keep none of its own. */
const PLACES: Record<string, (setup: Setup) => Place> = {
  Redis: placeOfRedis,
  Valkey: placeOfRedis,
  KeyDB: placeOfRedis,
  Dragonfly: (setup) =>
    isAlways(setup.values("cache-mode"), /^(true|1|)$/) || isAlways(setup.values("dbfilename"), /^$/)
      ? undefined
      : directoriesOf(setup, ["/data"]),
  Keycloak({ container, values }) {
    const isLegacy = /jboss|legacy/.test(textOf(container.image));
    const [vendors, hosts] = [
      [isLegacy ? "db-vendor" : "db", "keycloak-database-vendor"].flatMap(values).filter((one) => one !== "?"),
      [...(isLegacy ? ["db-addr"] : ["db-url", "db-url-host"]), "keycloak-database-host"].flatMap(values),
    ];
    if (vendors.includes("dev-mem") || hosts.includes("h2")) return { directories: ["its embedded database"] };
    if (vendors.length > 0 ? isAlways(vendors, /^(postgres|mysql|mariadb|mssql|oracle|tidb)/i) : hosts.length > 0)
      return undefined;
    const homes = ["/opt/keycloak", "/opt/bitnami/keycloak"].map((home) => `${home}/data/h2`);
    return { directories: [...homes, "/opt/jboss/keycloak/standalone/data"], isGuess: true };
  },
  Dex({ container, values, isPartlyHidden }) {
    const files = values("sqlite3").map((file) => file || DEX_HOME);
    if (files.length > 0) return { directories: files };
    return isPartlyHidden && volumeAt(DEX_HOME, container) ? { directories: [DEX_HOME] } : undefined;
  },
};

const DEX_HOME = "/var/dex";

/** The kinds of volume that a new pod finds again, on whichever node it starts. */
const PERSISTENT =
  /^(persistentVolumeClaim|nfs|cephfs|rbd|iscsi|fc|glusterfs|awsElasticBlockStore|gcePersistentDisk|azure(Disk|File))$/;

function placeOfRedis(setup: Setup): Place {
  const { container, values, isPartlyHidden } = setup;
  const image = textOf(container.image);
  const isBitnami = image.includes("bitnami");
  const logs = [...values("appendonly"), ...values("aof-enabled")];
  const keepsNoLog = logs.length > 0 ? isAlways(logs, /^(no|false)$/i) : !isBitnami && !isPartlyHidden;
  const keepsNoSnapshot = isAlways(values("save"), /^$/) || isAlways(values("rdb-policy-disabled"), /^(yes|true)$/i);
  const isSentinel = logs.length === 0 && /sentinel[^/]*$/.test(`${image} ${textOf(container.name)}`);
  if (isSentinel || (keepsNoLog && keepsNoSnapshot) || isAlways(values("maxmemory-policy"), /^allkeys-/i))
    return undefined;
  const bitnami = ["redis", "valkey", "keydb"].map((name) => `/bitnami/${name}/data`);
  return directoriesOf(setup, /photon/.test(image) ? ["/var/lib/redis"] : isBitnami ? bitnami : ["/data", ...bitnami]);
}

function placeFinderOf(addOn: KnownAddOn | undefined): ((setup: Setup) => Place) | undefined {
  const store = addOn?.store;
  return store ? (setup) => placeOfStore(store, setup) : own(PLACES, addOn?.name ?? "");
}

function placeOfStore(store: Store, { container, values, isPartlyHidden }: Setup): Place {
  const { settings = [], inCommand, keepsOnlyWith } = store;
  const line = commandLineOf(container);
  const given = [
    ...settings.flatMap(values),
    ...[...(inCommand ? line.matchAll(inCommand) : [])].map(([, directory = ""]) => directory),
  ].map((directory) => directory.replace(/^\.(\/|$)/, `${textOf(container.workingDir)}/`));
  if (keepsOnlyWith && given.length + values(keepsOnlyWith).length === 0 && !isPartlyHidden) return undefined;
  const usual = usualPlaceOf(store, textOf(container.image));
  // DynamoDB Local's flag wins over any directory.
  return given.length > 0 && !line.includes("-inMemory")
    ? { ...usual, directories: given }
    : { ...usual, isGuess: true };
}

/** From release 18, PostgreSQL's official image keeps its files one level up, in a folder for that release. */
function usualPlaceOf({ directories, imageVolume }: Store, image: string): NonNullable<Place> {
  const [old, folder] = ["/var/lib/postgresql/data", "/var/lib/postgresql"];
  const release = Number(/:(?:[\w.]{0,30}-)?(?:pg)?(\d\d?)(?![^.@-])/.exec(image.slice(0, 500))?.[1] ?? NaN);
  if (imageVolume !== old || release < 18) return { directories, imageVolume };
  return { directories: [folder, ...directories.filter((one) => one !== old || Number.isNaN(release))] };
}

function directoriesOf({ container, values }: Setup, usual: string[]): Place {
  const given = values("dir").filter((directory) => !/^\.\/?$/.test(directory));
  if (given.length > 0) return { directories: given };
  return container.workingDir ? { directories: [textOf(container.workingDir)] } : { directories: usual, isGuess: true };
}

function isAlways(values: readonly string[], pattern: RegExp): boolean {
  return values.length > 0 && values.every((value) => pattern.test(value));
}

/** What a sleep of this workload would lose. `files` are the settings in the ConfigMaps that it uses. */
export function whyHoldsData(workload: KubeObject, files: readonly StorageSettings[]): string | undefined {
  const { spec = {} } = podTemplatesOf(workload)[0] ?? {};
  const volumes = objectsIn(spec.volumes);
  const ephemeral = volumes.find((volume) => volume.ephemeral);
  const name = describeObject(workload);
  if (ephemeral) return `${name} has the ephemeral volume ${textOf(ephemeral.name)}, which is deleted with its pod`;

  const persistent = new Set([
    ...volumes.flatMap((volume) => (Object.keys(volume).some((key) => PERSISTENT.test(key)) ? [volume.name] : [])),
    ...objectsIn(getIn(workload, ["spec", "volumeClaimTemplates"])).map((claim) => getIn(claim, ["metadata", "name"])),
  ]);
  const containers = runningContainersOf(spec);
  let isPartlyHidden: boolean | undefined;
  for (const container of containers) {
    const addOn = addOnIn(container, workload.metadata.name);
    const placeOf = placeFinderOf(addOn);
    if (!placeOf) continue;
    isPartlyHidden ??= secretUsesIn(spec, new Allowance(), true).some(({ isSettings }) => isSettings);
    const {
      directories = [],
      isGuess,
      imageVolume,
    } = placeOf({ container, values: valuesIn(container, files), isPartlyHidden }) ?? {};
    const lost = directories.filter((directory) => !persistent.has(volumeAt(directory, container, imageVolume)));
    // Of the usual directories, one that has a volume of its own is the one in use.
    const place = isGuess && lost.length < directories.length ? lost.find((one) => volumeAt(one, container)) : lost[0];
    if (place !== undefined)
      return `${name} keeps ${addOn?.name}'s data in ${clip(place, 100)}, which is on no persistent volume`;
  }
  const { addOn, isAssistant } = identify(workload.metadata.name, containers);
  const isUnknown = workload.kind === "StatefulSet" && !addOn && !isAssistant && persistent.size === 0;
  return isUnknown ? `${name} runs an unknown program, and has no persistent volume` : undefined;
}

export function storageSettingsOf(configMap: KubeObject): StorageSettings[] {
  const { storage } = profileOf(configMap, { book: new AddressBook([]) });
  return storage ? [storage] : [];
}

/** Whether the workload's ConfigMaps can bear on the answer. */
export function mayKeepData(workload: KubeObject): boolean {
  const containers = podTemplatesOf(workload).flatMap(({ spec }) => runningContainersOf(spec));
  return containers.some((container) => placeFinderOf(addOnIn(container, workload.metadata.name)));
}

function valuesIn(container: JsonObject, files: readonly StorageSettings[]): Setup["values"] {
  const given: StorageSettings = {};
  const variables = new Variables(container.env, "", new Allowance());
  for (const { name, value, valueFrom } of objectsIn(container.env))
    noteStorageSettings(given, valueFrom ? "?" : variables.expand(textOf(value)), textOf(name));
  noteStorageSettings(given, variables.expand(commandLineOf(container)));
  return (name) => own(given, name)?.slice(-1) ?? files.flatMap((file) => own(file, name) ?? []);
}

/** The name of the volume that a path is on. The deepest mount wins. */
function volumeAt(path: string, { volumeMounts }: JsonObject, imageVolume?: string): unknown {
  const mounts = [...objectsIn(volumeMounts), ...(imageVolume ? [{ name: undefined, mountPath: imageVolume }] : [])]
    .map(({ name, mountPath }) => ({ name, at: `${textOf(mountPath)}/`.replace(/\/\/$/, "/") }))
    .filter(({ at }) => `${path}/`.startsWith(at));
  return mounts.toSorted((a, b) => b.at.length - a.at.length)[0]?.name;
}

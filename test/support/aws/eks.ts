import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach } from "vitest";
import { startLocalAws, type LocalAws } from "../../../dev/local-aws/index.ts";
import { PACKAGE_ROOT } from "../../../infra/build/package-root.js";
import { World } from "../world.ts";
import { installPackage, type Installed } from "./installed.ts";

/** A world whose API server takes EKS tokens, with the installed package beside it. */
class EksWorld extends World {
  aws!: LocalAws;
  installed!: Installed;

  async auditLines() {
    return (await readFile(this.plane.auditLog, "utf8")).split("\n").slice(0, -1);
  }
}

export function useEks() {
  const world = new EksWorld();
  beforeAll(async () => {
    world.aws = await startLocalAws();
    const { apiServerFlags } = world.aws;
    [world.installed] = await Promise.all([installPackage(), world.start({ apiServerFlags, controllers: false })]);
    world.aws.serveCluster(world.plane);
  });
  beforeEach(async () => {
    await world.reset();
    await world.install({ catalogs: ["kusk"] });
  });
  afterAll(async () => {
    await Promise.all([world.stop(), world.installed?.remove()]);
    await world.aws?.stop();
  });
  return world;
}

export async function sampleEvent(name: string) {
  return JSON.parse(await readFile(sampleEventFile(name), "utf8"));
}

export function sampleEventFile(name: string) {
  return join(PACKAGE_ROOT, "events", `${name}.json`);
}

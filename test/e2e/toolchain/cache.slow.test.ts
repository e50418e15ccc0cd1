import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cached, cacheDirectory } from "../../../dev/toolchain/cache.js";
import { PACKAGE_ROOT } from "../../../infra/build/package-root.js";
import { emptyCache, setEnvironment } from "./support.ts";

const filledWith = (text) => async (directory) => {
  mkdirSync(directory);
  writeFileSync(join(directory, "tool"), text);
};
const read = (directory) => readFileSync(join(directory, "tool"), "utf8");

test("the cache is HOUSEKEEPER_CACHE, else under XDG_CACHE_HOME, else under the home directory", () => {
  setEnvironment({ HOUSEKEEPER_CACHE: "/chosen", XDG_CACHE_HOME: "/xdg" });
  expect(cacheDirectory()).toBe("/chosen");
  setEnvironment({ HOUSEKEEPER_CACHE: undefined });
  expect(cacheDirectory()).toBe("/xdg/housekeeper");
  setEnvironment({ XDG_CACHE_HOME: undefined });
  expect(cacheDirectory()).toBe(`${process.env.HOME}/.cache/housekeeper`);
});

test("an entry is filled once", async () => {
  emptyCache();
  await cached("entry", filledWith("first"));
  expect(read(await cached("entry", filledWith("second")))).toBe("first");
});

test("of two runs at once, the first to finish wins and the other clears up", async () => {
  const { cache } = emptyCache();
  const entry = await cached("entry", async (directory) => {
    await cached("entry", filledWith("quick"));
    await filledWith("slow")(directory);
  });
  expect(read(entry)).toBe("quick");
  expect(readdirSync(join(cache, "store"))).toHaveLength(1);
});

test("what a killed run left is never used, and is removed once it is old", async () => {
  const { cache } = emptyCache();
  const store = join(cache, "store");
  const killedHalfWay = `
    import { mkdirSync } from "node:fs";
    import { cached } from "./dev/toolchain/cache.js";
    await cached("entry", (directory) => { mkdirSync(directory); process.kill(process.pid, "SIGKILL"); });`;
  expect(spawnSync(process.execPath, ["-e", killedHalfWay], { cwd: PACKAGE_ROOT }).signal).toBe("SIGKILL");
  const [abandoned] = readdirSync(store);

  const entry = await cached("entry", filledWith("whole"));
  expect(readdirSync(store)).toContain(abandoned);

  for (const name of readdirSync(store)) utimesSync(join(store, name), 0, 0);
  await cached("another", filledWith("another"));
  expect(readdirSync(store)).not.toContain(abandoned);
  expect(read(entry)).toBe("whole");
});

test("an entry whose files were deleted is filled again", async () => {
  const { cache } = emptyCache();
  await cached("entry", filledWith("first"));
  rmSync(join(cache, "store"), { recursive: true });
  expect(read(await cached("entry", filledWith("second")))).toBe("second");
});

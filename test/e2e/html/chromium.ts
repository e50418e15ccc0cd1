import { chromium } from "playwright-core";
import { run } from "../../../dev/harness/cli.ts";
import { exclusively } from "../../../dev/toolchain/lock.js";
import { findProgram } from "../../../dev/toolchain/programs.js";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];

const findChromium = () => NAMES.map((name) => findProgram(name)).find(Boolean);

/** conda-forge has no Chromium, so a machine without one gets its distribution's. */
async function ensureChromium() {
  if (findChromium()) return;
  const asRoot = process.getuid() === 0 ? "" : "sudo -n -E ";
  const script = `${asRoot}apt-get update -qq && ${asRoot}apt-get install -y -qq --no-install-recommends chromium fonts-dejavu-core`;
  const { status, stderr } = await run("sh", ["-c", script], { env: { DEBIAN_FRONTEND: "noninteractive" } });
  if (status !== 0) throw new Error(`Chromium is not on PATH, and could not be installed:\n${stderr}`);
}

/** A browser for which no name resolves, so that neither it nor a page can call out. */
export async function launchChromium() {
  // Test files run side by side. apt-get refuses a second install, and a half-installed browser is already on PATH.
  await exclusively("chromium", ensureChromium);
  return chromium.launch({
    executablePath: findChromium(),
    args: ["--host-resolver-rules=MAP * ~NOTFOUND", "--proxy-server=127.0.0.1:1", "--disable-quic"],
  });
}

import type { Command } from "commander";
import { registerOnFeatures } from "./on-features.ts";
import { release } from "../operations/adoption/release.ts";

export function register(program: Command): void {
  registerOnFeatures(program, "release", "Stop managing a feature's objects, and leave them running", release);
}

import type { Command } from "commander";
import { registerOnFeatures } from "./on-features.ts";
import { restore } from "../operations/adoption/restore.ts";

export function register(program: Command): void {
  registerOnFeatures(
    program,
    "restore",
    "Bring back adopted objects that were removed, and leave them to you",
    restore,
  );
}

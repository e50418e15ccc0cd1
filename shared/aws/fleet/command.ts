import { nextStep, type NextStep } from "../../util/shell.ts";

/** Each `fleet` command needs the fleet's name. */
export function fleetCommand(fleet: string, subcommand: string, ...words: string[]): NextStep {
  return nextStep("housekeeper", "fleet", subcommand, "--fleet", fleet, ...words);
}

import { fleetCommand } from "../../shared/aws/fleet/command.ts";
import { DynamoTable } from "../../shared/aws/fleet/table.ts";
import { advice, type Message } from "../../shared/util/message.ts";
import type { AwsAccess } from "./aws.ts";

/** A command for a fleet's stack, printed for someone at one of its clusters. The stack may be anywhere else. */
export async function hubCommand(fleet: string, subcommand: string, { config, region }: AwsAccess): Promise<Message> {
  const control = await new DynamoTable(fleet, config).readControl().catch(() => undefined);
  const step = fleetCommand(fleet, subcommand, "--region", control ? region : "REGION");
  return advice`${step}${control ? "" : " (with the credentials and region of the fleet's stack)"}`;
}

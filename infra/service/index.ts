import { loadConfig, NODE_REGION_CONFIG_FILE_OPTIONS, NODE_REGION_CONFIG_OPTIONS } from "@smithy/core/config";
import { readParameters } from "../stack/parameters.ts";
import { parseAnyOptions } from "../stack/options.ts";
import { crowdedOutWarning } from "../stack/filter-pattern.ts";
import { describeStack } from "../stack/description.ts";
import { describeFleetStack } from "../stack/fleet/description.ts";
import { stackNameOf } from "../stack/names.ts";
import { StackOptionsError } from "../stack/options-error.ts";

/** The two functions that serverless.yml calls. */

interface VariableContext {
  options: { param?: string[] | null; region?: string | null; "aws-profile"?: string | null };
  resolveVariable: (variable: string) => Promise<unknown>;
}

/** Serverless does not tell a variable which command is running. */
const [command, subcommand] = process.argv.slice(2);
const isOffline = ["package", "print"].includes(command ?? "");

/** Which stack, and where. Serverless needs this before it can ask AWS anything. */
export function target({ options }: VariableContext): Promise<{ name: string; region: string }> {
  return inPlainWords(async () => {
    const { flags, region } = readParameters(options.param ?? []);
    const { cluster, fleet } = flags;
    if (!cluster && !fleet)
      throw new StackOptionsError("name the EKS cluster with --param cluster=NAME, or a fleet with --param fleet=NAME");
    return {
      name: stackNameOf(parseAnyOptions(fleet ? { fleet } : { cluster })),
      region: options.region ?? region ?? (await configuredRegion(options["aws-profile"])),
    };
  });
}

/** All that depends on the flags. A deploy starts from those that the stack has stored. */
export function stack({ options, resolveVariable }: VariableContext): Promise<object> {
  return inPlainWords(async () => {
    const { flags, keepsDeployed } = readParameters(options.param ?? []);
    const name = await resolveVariable("self:custom.target.name");
    const readsStack = keepsDeployed && command === "deploy" && subcommand !== "list";
    const deployed = readsStack ? await resolveVariable(`cf:${String(name)}.Options, null`) : undefined;
    const chosen = parseAnyOptions({ ...(typeof deployed === "string" && JSON.parse(deployed)), ...flags });
    if ("fleet" in chosen) return describeFleetStack(chosen);
    const warning = !chosen.scheduleOnly && crowdedOutWarning(chosen.wakeOn);
    if (warning) process.stderr.write(`warning: ${warning}\n`);
    return describeStack(chosen);
  });
}

/** Left to itself, Serverless would use us-east-1 whatever the environment and the profile say. */
async function configuredRegion(givenProfile: string | null | undefined): Promise<string> {
  const { AWS_REGION, AWS_DEFAULT_REGION, AWS_LIVE_PROFILE, AWS_PROFILE, AWS_DEFAULT_PROFILE } = process.env;
  const profile = givenProfile || AWS_LIVE_PROFILE || AWS_PROFILE || AWS_DEFAULT_PROFILE || undefined;
  const ofProfile = loadConfig(NODE_REGION_CONFIG_OPTIONS, { ...NODE_REGION_CONFIG_FILE_OPTIONS, profile });
  const region = AWS_REGION || AWS_DEFAULT_REGION || (await ofProfile().catch(() => undefined));
  // The template is the same in every region.
  if (region || isOffline) return region ?? "us-east-1";
  throw new StackOptionsError("no AWS region is set: give --region, or set AWS_REGION or a region in your AWS profile");
}

/** Serverless prints an error's stack trace, which is of no use for a mistake in the parameters. */
function inPlainWords<T>(resolve: () => Promise<T>): Promise<T> {
  return resolve().catch((error: unknown) => {
    if (error instanceof StackOptionsError)
      error.stack = error.message.replace(/(^|; | and )--(?!param|region)/g, "$1--param ");
    throw error;
  });
}

import * as z from "zod";
import { filterPattern, MAX_PATTERN_LENGTH } from "./filter-pattern.ts";
import { FLEET_NAME } from "../../shared/aws/fleet/names.ts";
import { StackOptionsError } from "./options-error.ts";
import { parseTarget } from "../../shared/traffic/target.ts";
import { checkSharedTarget } from "./shared-prometheus.ts";
import { messageOf } from "../../shared/util/errors.ts";

/** The only periods that CloudWatch Logs accepts. */
const RETENTION_DAYS = [
  1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653,
];

const MINUTES = "must be a whole number from 1 to 60";

const named = (pattern: RegExp, what: string) =>
  z.string().regex(pattern, { error: ({ input }) => `${JSON.stringify(input)} is not ${what}` });

/** Each key is a flag of `housekeeper deploy`. The stack stores the result, so keys are never renamed. */
const clusterFields = z.strictObject({
  cluster: named(/^[0-9A-Za-z][\w-]{0,99}$/, "an EKS cluster's name"),
  scheduleMinutes: z.int(MINUTES).min(1, MINUTES).max(60, MINUTES).default(5),
  scheduleOnly: z.boolean().default(false),
  wakeOn: z
    .array(named(/^[a-z][a-z0-9-]*$/, "a plural resource name without its group, such as helmreleases"))
    .refine((extra) => filterPattern(extra).length < MAX_PATTERN_LENGTH, {
      error: `too many for a filter pattern's ${MAX_PATTERN_LENGTH} characters; leave the rarest to the schedule`,
    })
    .default([]),
  subnet: z
    .array(named(/^subnet-[0-9a-f]+$/, "a subnet ID"))
    .max(16, "Lambda takes at most 16")
    .default([]),
  securityGroup: z
    .array(named(/^sg-[0-9a-f]+$/, "a security group ID"))
    .max(5, "Lambda takes at most 5")
    .default([]),
  topic: named(/^arn:aws[a-z-]*:sns:[a-z0-9-]+:\d{12}:[\w-]{1,256}$/, "a standard SNS topic's ARN").optional(),
  logRetentionDays: z.literal(RETENTION_DAYS, `must be one of ${RETENTION_DAYS.join(", ")}`).default(30),
  watch: z.boolean().optional(),
  tag: z
    .array(
      named(
        /^(?!aws:)[\p{L}\p{N} _.:/+@-]{1,128}=[\p{L}\p{N} _.:/=+@-]{1,256}$/iu,
        "KEY=VALUE with the characters that AWS allows",
      ),
    )
    .max(49, "a stack takes 50, and Serverless adds one")
    .optional(),
  permissionsBoundary: named(
    /^arn:aws[a-z-]*:iam::(\d{12}|aws):policy\/[\w+=,.@/-]+$/,
    "an IAM policy's ARN",
  ).optional(),
  // Serverless would read `${` as a variable.
  prometheus: z
    .string()
    .regex(/^[^$\s]+$/, "must be a URL, or NAMESPACE/SERVICE:PORT")
    .optional(),
  prometheusLabel: z.array(named(/^[a-zA-Z_]\w*=[^$]*$/, "NAME=VALUE, such as cluster=prod")).optional(),
  prometheusTenant: named(/^[\w!.*'()|-]{1,150}$/, "a tenant's ID").optional(),
  // Not quoted, since a wrong value may be the token itself.
  prometheusTokenSecret: z
    .string()
    .regex(
      /^arn:aws[a-z-]*:secretsmanager:[a-z0-9-]+:\d{12}:secret:[\w+=.@/-]+$/,
      "must be a Secrets Manager secret's ARN",
    )
    .optional(),
  prometheusAllowHttp: z.boolean().optional(),
});

const FLEET_MINUTES = "must be a whole number from 1 to 15 for a fleet, since SQS delays a message no longer";

/** The audit log is subscribed to by `fleet enrol`, for each cluster. */
const fleetFields = clusterFields.omit({ cluster: true, scheduleOnly: true, wakeOn: true, watch: true }).extend({
  fleet: named(FLEET_NAME, "a fleet's name: up to 19 lower-case letters, digits and hyphens"),
  scheduleMinutes: z.int(FLEET_MINUTES).min(1, FLEET_MINUTES).max(15, FLEET_MINUTES).default(5),
  account: z
    .array(named(/^\d{12}$/, "an AWS account's 12 digits"))
    .max(200, "a fleet takes at most 200")
    .default([]),
  clusterRegion: z
    .array(named(/^[a-z]+(-[a-z]+)+-\d+$/, "an AWS region"))
    .max(40, "a fleet takes at most 40")
    .default([]),
});

export const OPTION_SCHEMAS = clusterFields.shape;
export const FLEET_OPTION_SCHEMAS = fleetFields.shape;

export type StackOptions = z.infer<typeof clusterFields>;
export type FleetOptions = z.infer<typeof fleetFields>;
/** What every stack has. */
export type CommonOptions = Omit<FleetOptions, "fleet" | "account" | "clusterRegion">;

export function parseStackOptions(input: unknown): StackOptions {
  return parseWith(clusterFields, input, "--cluster");
}

/** The options of a fleet's stack if a fleet is named, and otherwise those of one cluster's. */
export function parseAnyOptions(input: object): StackOptions | FleetOptions {
  return "fleet" in input ? parseWith(fleetFields, input, "--fleet") : parseStackOptions(input);
}

function parseWith<T extends CommonOptions>(schema: z.ZodType<T>, input: unknown, target: string): T {
  const result = schema.safeParse(input);
  if (!result.success) {
    const causes = result.error.issues.map((issue) => {
      if (issue.code === "unrecognized_keys")
        return `${issue.keys.map(flagOf).join(" and ")} cannot be used with ${target}`;
      return issue.path[0] ? `${flagOf(String(issue.path[0]))}: ${issue.message}` : issue.message;
    });
    throw new StackOptionsError(causes.join("; "));
  }
  const { subnet, securityGroup, prometheus, prometheusLabel } = result.data;
  try {
    if (prometheus) ("fleet" in result.data ? checkSharedTarget : parseTarget)(prometheus, prometheusLabel);
  } catch (error) {
    throw new StackOptionsError(messageOf(error));
  }
  if (subnet.length > 0 !== securityGroup.length > 0)
    throw new StackOptionsError("--subnet and --security-group go together");
  return result.data;
}

/** The options as a command line. */
export function flagsOf(options: StackOptions | FleetOptions): string {
  const flags = Object.entries(options).flatMap(([key, value]) => {
    if (typeof value === "boolean") return value ? flagOf(key) : [];
    return [value].flat().map((item) => `${flagOf(key)} ${item}`);
  });
  return flags.join(" ");
}

export function flagOf(key: string): string {
  return `--${key.replaceAll(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

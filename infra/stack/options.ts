import * as z from "zod";
import { filterPattern, MAX_PATTERN_LENGTH } from "./filter-pattern.ts";
import { InputError } from "../../shared/util/errors.ts";

/** The only periods that CloudWatch Logs accepts. */
const RETENTION_DAYS = [
  1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653,
];

const MINUTES = "must be a whole number from 1 to 60";

const named = (pattern: RegExp, what: string) =>
  z.string().regex(pattern, { error: ({ input }) => `${JSON.stringify(input)} is not ${what}` });

/** Each key is a flag of `housekeeper deploy`. The stack stores the result, so keys are never renamed. */
const optionsSchema = z
  .strictObject({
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
    // These two are left out when they are not used, because release 0.1.0 refuses a stored key that it does not know.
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
  })
  .refine(({ subnet, securityGroup }) => subnet.length > 0 === securityGroup.length > 0, {
    error: "--subnet and --security-group go together",
  });

export const OPTION_SCHEMAS = optionsSchema.shape;

export class StackOptionsError extends InputError {}

export type StackOptions = z.infer<typeof optionsSchema>;

export function parseStackOptions(input: unknown): StackOptions {
  const result = optionsSchema.safeParse(input);
  if (result.success) return result.data;
  const causes = result.error.issues.map(({ path: [key], message }) =>
    key ? `${flagOf(String(key))}: ${message}` : message,
  );
  throw new StackOptionsError(causes.join("; "));
}

/** The options as a command line. */
export function flagsOf(options: StackOptions): string {
  const flags = Object.entries(options).flatMap(([key, value]) => {
    if (typeof value === "boolean") return value ? flagOf(key) : [];
    return [value].flat().map((item) => `${flagOf(key)} ${item}`);
  });
  return flags.join(" ");
}

export function flagOf(key: string): string {
  return `--${key.replaceAll(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

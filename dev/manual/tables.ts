// The manual's reference tables, written from the schemas and from `--help`.
import * as z from "zod";
import { createProgram } from "../../cli/program.ts";
import { featureServiceSchema, OPERATOR_FIELDS } from "../../shared/api/feature-service.ts";
import { flagServiceSchema } from "../../shared/api/flag-service.ts";
import { settingsSchema } from "../../shared/api/settings.ts";
import { sleepPolicySchema } from "../../shared/api/sleep-policy.ts";
import { asObject, textOf } from "../../shared/util/json.ts";

/** Its columns are as wide as the formatter would make them. */
function table(headings: string[], rows: string[][]): string {
  const widths = headings.map((heading, column) =>
    Math.max(heading.length, ...rows.map((row) => row[column]?.length ?? 0)),
  );
  const line = (cells: string[]): string =>
    `| ${cells.map((text, column) => text.padEnd(widths[column] ?? 0)).join(" | ")} |`;
  return [headings, widths.map((width) => "-".repeat(width)), ...rows].map(line).join("\n");
}

function fieldsTable(heading: string, schema: z.ZodType, isListed: (field: string) => boolean = () => true): string {
  const fields = Object.entries(asObject(z.toJSONSchema(schema, { io: "input" }).properties)).filter(([field]) =>
    isListed(field),
  );
  const rows = fields.map(([field, value]) => {
    const { description, enum: values, type, default: preset } = asObject(value);
    const takes = Array.isArray(values)
      ? values.map((one) => `\`${one}\``).join(", ")
      : textOf(type).replace("array", "list");
    const note =
      preset === undefined || Array.isArray(preset)
        ? ""
        : `, \`${JSON.stringify(preset).replaceAll('"', "")}\` if unset`;
    return [`\`${field}\``, takes + note, textOf(description)];
  });
  return table([heading, "Takes", "Meaning"], rows);
}

async function commandsTable(): Promise<string> {
  const commands = (await createProgram()).commands.flatMap((one) =>
    one.commands[0]
      ? one.commands.map((inner) => ({ name: `${one.name()} ${inner.name()}`, command: inner }))
      : { name: one.name(), command: one },
  );
  const rows = commands.map(({ name, command }) => {
    const operands = command.registeredArguments.map(
      (one) => ` ${one.name().toUpperCase()}${one.variadic ? "..." : ""}`,
    );
    return [`\`${name}${operands.join("")}\``, command.description()];
  });
  return table(["Command", "Does"], rows);
}

/** A page, with the table after each `<!-- table: NAME -->` written anew. */
export async function withTables(page: string): Promise<string> {
  const feature = featureServiceSchema.shape.spec.unwrap();
  const tables: Record<string, string> = {
    commands: await commandsTable(),
    author: fieldsTable("The author's fields", feature, (field) => !OPERATOR_FIELDS.includes(field)),
    operator: fieldsTable("The operator's fields", feature, (field) => OPERATOR_FIELDS.includes(field)),
    policy: fieldsTable("Field", sleepPolicySchema.shape.spec),
    flags: fieldsTable("Field", flagServiceSchema.shape.spec),
    settings: fieldsTable("Setting", settingsSchema),
  };
  return page.replace(
    /(<!-- table: (\w+) -->\n\n)(?:\|.*\n)+/g,
    (_, marker: string, name: string) => `${marker}${tables[name]}\n`,
  );
}

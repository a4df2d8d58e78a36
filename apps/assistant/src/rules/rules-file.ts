import fs from 'node:fs';
import path from 'node:path';
import {
  AppError,
  checkRegularFile,
  isRecord,
  messageOf,
  readTextIfExists,
  type ServiceContext,
  toAppError,
} from '@quarterdeck/base';
import { parseJsonc } from '@quarterdeck/base/jsonc';
import type * as z from 'zod';
import { SETTINGS } from '../settings.js';
import { readCatalogue, type ServerCatalogue } from './catalogue.js';
import { ruleProblems } from './check.js';
import { type Rule, RulesDocument } from './rule.js';

/** @limit The rules file. With a larger one, no rule is in force. */
const MAX_FILE_BYTES = 1024 * 1024;

/** A file with any mistake has no rules, since some may be meant to work only together. */
export interface LoadedRules {
  rules: Rule[];
  problem?: AppError;
}

/** Names a rule as its author knows it. */
function placeOf({ path: steps }: z.core.$ZodIssue, document: unknown): string {
  const [, index, ...rest] = steps;
  if (typeof index !== 'number') return steps.join('.') || 'the file must be {"rules": […]}';
  const rule = (document as { rules: unknown[] }).rules[index];
  const name = isRecord(rule) && typeof rule.name === 'string' ? rule.name.slice(0, 60) : `rule ${index + 1}`;
  return [name, rest.join('.')].filter(Boolean).join(', ');
}

/** The rules that the operator wrote. It is read again whenever it has changed. */
export class RulesFile {
  readonly path: string;
  private readonly isNamed: boolean;
  private catalogue: ServerCatalogue[] | undefined;
  private loaded: { version: string; rules: Promise<LoadedRules> } | undefined;

  constructor(private readonly context: ServiceContext) {
    const named = context.settings.get(SETTINGS.rulesFile);
    this.isNamed = named !== undefined;
    this.path = named ?? path.join(context.settings.home, 'rules.jsonc');
  }

  /** Gives the same object until the file changes. */
  async load(signal: AbortSignal): Promise<LoadedRules> {
    const stats = await fs.promises.stat(this.path).catch(() => undefined);
    const version = [stats?.ino, stats?.size, stats?.ctimeMs].join();
    if (this.loaded?.version !== version) {
      const rules = this.read(stats?.size ?? 0, signal).then(
        (read) => ({ rules: read }),
        (error: unknown) => ({
          rules: [],
          problem: toAppError(error, this.path) ?? this.mistakes([messageOf(error)]),
        }),
      );
      this.loaded = { version, rules };
    }
    return this.loaded.rules;
  }

  private async read(size: number, signal: AbortSignal): Promise<Rule[]> {
    checkRegularFile(this.path);
    if (size > MAX_FILE_BYTES) throw this.mistakes(['it is larger than 1 MB']);
    const text = readTextIfExists(this.path);
    if (text === undefined && this.isNamed)
      throw new AppError('not_configured', `${this.path} does not exist.`, {
        hint: 'Create it, or correct ASSISTANT_RULES_FILE.',
      });
    const document = parseJsonc(text ?? '');
    const { data, error } = RulesDocument.safeParse(document);
    if (error)
      throw this.mistakes(error.issues.map((issue) => `${placeOf(issue, document)}: ${issue.message}`));
    if (data.rules.length === 0) return [];
    const { settings, redactor } = this.context;
    for (const { webhook } of data.rules) redactor.add(webhook && settings.text(webhook.secret_env));
    this.catalogue ??= await readCatalogue(settings, signal).catch((cause: unknown) => {
      // The file is not at fault, so it is tried again unchanged.
      this.loaded = undefined;
      throw cause;
    });
    const problems = ruleProblems(data.rules, this.catalogue, settings);
    if (problems.length > 0) throw this.mistakes(problems);
    return data.rules;
  }

  private mistakes(problems: string[]): AppError {
    return new AppError('not_configured', `${this.path}: ${problems.slice(0, 10).join('; ')}.`, {
      hint: 'Correct the file. Until then no rule fires; what still needs one by then is caught up on.',
    });
  }
}

import { AppError, messageOf, systemCode } from '@quarterdeck/base';
import pg from 'pg';
import { DatabaseUnavailable, duplicateRow, unwritableDatabase } from '../errors.js';

/** How messages refer to the database. */
export interface ServerName {
  description: string;
  /** The setting that named it. */
  setting: string;
}

const DEADLOCK = /^(40001|40P01)$/;
/** Connection trouble, exhausted resources, shutdown, I/O errors, and a standby after a failover. */
const OUTAGE = /^(08|53|57|58|25006|25P03)/;
/** A wrong login, a missing database, too few rights. */
const MISCONFIGURED = /^(28|3D000|42501)/;
const UNTRANSLATABLE = '22P05';
const TOO_LONG_TO_INDEX = '54000';
const REPAIRS_OF_UNWRITABLE: Record<string, string> = {
  '53100': "Free some space on the database server's disk, then try again.",
  '58030': "Check that the database server's disk is working and writable, then try again.",
  '25006': 'Use the primary server, and not a standby, or turn off default_transaction_read_only.',
};

export const USE_UTF8 =
  'Use a database made with `create database NAME encoding UTF8 locale "C" template template0`. pg_dump and pg_restore move any data there.';

export const isDeadlock = (error: unknown): boolean =>
  error instanceof AppError && DEADLOCK.test(systemCode(error.cause) ?? '');

/** Whether the server answered and the connection is still good. */
export const isStatementError = (error: unknown): error is pg.DatabaseError =>
  error instanceof pg.DatabaseError && !OUTAGE.test(error.code ?? '');

/** Explains what a user can repair. A fault in our own SQL passes through. */
export function explainPostgres(cause: unknown, { description, setting }: ServerName): unknown {
  const reason = messageOf(cause) || systemCode(cause);
  const misconfigured = (
    hint = `Check the user, password, database and sslmode in ${setting}. The database must exist, and the user may create a schema in it.`,
  ): AppError => new AppError('not_configured', `${description} cannot be used: ${reason}.`, { hint, cause });
  const repair = REPAIRS_OF_UNWRITABLE[systemCode(cause) ?? ''];
  if (repair) return unwritableDatabase(`${description} cannot be written: ${reason}.`, repair, cause);
  if (!isStatementError(cause)) {
    // Unlike psql, the driver verifies under sslmode=require too, so an address that works there can fail here.
    if (reason?.includes('certificate'))
      return misconfigured(
        `The certificate must be valid and name the host, even with sslmode=require. For a private authority, add sslrootcert=FILE to ${setting}.`,
      );
    if (/SASL|support SSL/.test(reason ?? '')) return misconfigured();
    const hint = `Check that the server runs and that ${setting} is right, then try again.`;
    return new DatabaseUnavailable(`${description} is unavailable: ${reason}.`, { hint, cause });
  }
  const code = cause.code ?? '';
  if (code === '23505') return duplicateRow(cause);
  if (code === UNTRANSLATABLE) return misconfigured(USE_UTF8);
  if (code === TOO_LONG_TO_INDEX)
    return new AppError('invalid_input', 'A name or key is too long to store.', {
      hint: 'Use a shorter one.',
      cause,
    });
  if (DEADLOCK.test(code)) {
    return new DatabaseUnavailable(`${description} is too busy: ${reason}.`, { hint: 'Try again.', cause });
  }
  return MISCONFIGURED.test(code) ? misconfigured() : cause;
}

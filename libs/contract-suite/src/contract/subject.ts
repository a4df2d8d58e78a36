import path from 'node:path';
import type { Manifest } from '@quarterdeck/mcp-core';
import { runBin } from '@quarterdeck/testing';
import { onTestFinished } from 'vitest';
import { connect, type Connection, type ConnectOptions, type Session } from '../clients.js';

/** A backend for the server under test. Each part of the suite gets a fresh one. */
export interface ContractBackend {
  /** The settings that point the server at it. */
  env: Record<string, string>;
  /** The values among them that must appear in no output. */
  secrets: string[];
  /** Calls every listed tool, each at least once with success. Assert on the answers as you go. */
  scenario: (call: Session['call']) => Promise<void>;
  close?: () => Promise<unknown>;
}

export interface ContractSubject {
  /** The bin's name, or the absolute path of a script. */
  bin: string;
  backend: () => ContractBackend | Promise<ContractBackend>;
  /** Settings that point the server at `host:port`, where connections are accepted and never answered. */
  stalledEnv: (address: string) => Record<string, string>;
}

export const nameOf = ({ bin }: ContractSubject): string => path.basename(bin, '.mjs');

/** A connection that ends with the running test. */
export async function connectForTest(bin: string, options: ConnectOptions): Promise<Connection> {
  const connection = await connect(bin, options);
  onTestFinished(connection.close);
  return connection;
}

const manifests = new WeakMap<ContractSubject, Promise<Manifest>>();

/** Asked once for the whole suite. The address is never used: `--manifest` contacts nothing. */
export function manifestOf(subject: ContractSubject): Promise<Manifest> {
  const ask = async (): Promise<Manifest> =>
    JSON.parse(
      (await runBin(subject.bin, ['--manifest'], subject.stalledEnv('127.0.0.1:0'))).stdout,
    ) as Manifest;
  if (!manifests.has(subject)) manifests.set(subject, ask());
  return manifests.get(subject)!;
}

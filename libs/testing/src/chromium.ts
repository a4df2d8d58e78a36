import { findProgram } from '@quarterdeck/base';
import type { Browser } from 'playwright-core';
import { temporaryFolder } from './workspace.js';

/** A headless Chromium that reaches nothing but 127.0.0.1. */
export async function launchChromium(): Promise<Browser> {
  const { chromium } = await import('playwright-core');
  const { PATH = '' } = process.env;
  const executablePath = findProgram('chromium', PATH);
  if (!executablePath) throw new Error('chromium is not on PATH. `npm test` installs it.');
  // No name resolves, so the browser's own services reach nothing either.
  const args = ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1', '--no-proxy-server'];
  return chromium.launch({ executablePath, args, env: { PATH, HOME: temporaryFolder() } });
}

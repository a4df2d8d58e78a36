import { findProgram } from '@quarterdeck/base';
import type { Browser } from 'playwright-core';
import { temporaryFolder } from './workspace.js';

/** A headless Chromium that reaches nothing but 127.0.0.1. */
export async function launchChromium(): Promise<Browser> {
  const { chromium } = await import('playwright-core');
  const { PATH = '' } = process.env;
  // The shell is the same engine without the browser around it, and takes a third less CPU.
  const executablePath = findProgram('chromium-headless-shell', PATH) ?? findProgram('chromium', PATH);
  if (!executablePath) throw new Error('chromium is not on PATH. `npm test` installs it.');
  const args = [
    // No name resolves, so the browser's own services reach nothing either.
    '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
    '--no-proxy-server',
    // No page uses WebGL, so no graphics card needs to be emulated.
    '--disable-gpu',
    '--disable-software-rasterizer',
  ];
  return chromium.launch({ executablePath, args, env: { PATH, HOME: temporaryFolder() } });
}

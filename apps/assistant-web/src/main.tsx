import { createClient, setPlatform } from '@quarterdeck/boards';
import { QueryClientProvider } from '@tanstack/react-query';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { App } from './app.js';
import { pagePlatform } from './platform.js';
import './styles/layout.css';
import './styles/chat.css';

setPlatform(pagePlatform);

createRoot(document.getElementById('root')!).render(
  <StrictMode>
    <QueryClientProvider client={createClient()}>
      <App />
    </QueryClientProvider>
  </StrictMode>,
);

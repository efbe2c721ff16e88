import { useQuery } from "@tanstack/react-query";
import { api, ok } from "@/api/client";
import { useCompany } from "@/api/company";
import type { Schemas } from "@/api/types";

export type Channel = Schemas["NotificationChannel"];

export const KINDS: Record<Channel["kind"], { label: string; example: string; hint: string }> = {
  slack: { label: "Slack", example: "https://hooks.slack.com/services/…", hint: "An incoming webhook of a Slack app." },
  discord: {
    label: "Discord",
    example: "https://discord.com/api/webhooks/…",
    hint: "From the channel's settings, under Integrations.",
  },
  ntfy: {
    label: "ntfy",
    example: "https://ntfy.sh/your-topic",
    hint: "On ntfy.sh or your own server. Add ?token=… if it needs one.",
  },
  email: {
    label: "Email",
    example: "mailtos://user:password@smtp.example.com:587?from=…&to=…",
    hint: "mailtos://USER:PASSWORD@SERVER:587?from=ADDRESS&to=ADDRESS. Write an @ in the user or password as %40.",
  },
  webhook: {
    label: "Webhook",
    example: "https://example.com/hooks/headcount",
    hint: "It is sent JSON, signed as Standard Webhooks lays down.",
  },
  apprise: { label: "Another service", example: "tgram://token/chat", hint: "Any Apprise URL." },
};

export const about = (channel: Channel) => ({ params: { path: { channelId: channel.id } } });

// Attempts are not in the activity log, where they would be news themselves, so the socket does not tell of them.
const LOOK_AGAIN_MS = 2000;
const options = { meta: { on: ["channel" as const] }, refetchInterval: LOOK_AGAIN_MS };

export function useChannels() {
  const path = { companyId: useCompany().id };
  const queryFn = () => ok(api.GET("/api/companies/{companyId}/notification-channels", { params: { path } }));
  return useQuery({ queryKey: [path.companyId, "channels"], queryFn, ...options });
}

export function useDeliveries(channel: Channel, limit: number) {
  const params = { ...about(channel).params, query: { limit } };
  const queryFn = () => ok(api.GET("/api/notification-channels/{channelId}/deliveries", { params }));
  return useQuery({ queryKey: [channel.companyId, "deliveries", channel.id, limit], queryFn, ...options });
}

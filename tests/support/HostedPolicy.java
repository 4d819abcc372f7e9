import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** Refuses the topic settings that MSK Serverless does, except for topics that begin with "open-". */
public class HostedPolicy implements CreateTopicPolicy {
    private static final Set<String> ALLOWED = Set.of(
        "cleanup.policy", "compression.type", "max.message.bytes", "message.timestamp.type",
        "retention.bytes", "retention.ms");

    @Override
    public void validate(RequestMetadata request) {
        if (request.topic().startsWith("__") || request.topic().startsWith("open-")) {
            return;
        }
        request.configs().forEach((key, value) -> {
            if (!ALLOWED.contains(key) || key.equals("max.message.bytes") && Long.parseLong(value) > 8 << 20) {
                throw new PolicyViolationException(key + " may not be set to " + value);
            }
        });
    }

    @Override
    public void configure(Map<String, ?> settings) {}

    @Override
    public void close() {}
}

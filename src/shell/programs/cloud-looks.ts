// The calls of aws, gcloud and az that only look. A verb is not enough: many a `get` writes a file, and many a `describe`
// prints a key or the variables of a service. Whatever is not listed here is `outward`.

/** Lines as in rate-lines.ts. The first holds the exceptions among the services that are listed after it. */
export const AWS_LOOKS = `
  ec2 describe-instance-attribute|describe-launch-template-versions|describe-vpn-connections|describe-spot-*|
    describe-bundle-tasks|describe-verified-access-*, autoscaling describe-launch-configurations,
    ecs describe-task-definition|describe-express-*, cloudfront list-distributions*, sns list-platform-applications, events describe-connection => outward prints settings, secrets included
  ec2|autoscaling|elb|elbv2|ecs|ecr|eks|rds|elasticache|dynamodb|efs|logs|cloudwatch|cloudformation|cloudtrail|acm|kinesis|events|
    organizations|stepfunctions|opensearch describe-*|list-*|wait,
    s3api|iam|route53|sqs|sns|cloudfront|ses|sesv2|athena|codebuild|codepipeline|service-quotas|resource-groups list-*,
    s3 ls, s3api head-*|get-bucket-acl|get-bucket-cors|get-bucket-encryption|get-bucket-lifecycle-configuration|get-bucket-location|
    get-bucket-policy|get-bucket-tagging|get-bucket-versioning|get-public-access-block,
    iam get-user|get-group|get-role|get-policy|get-policy-version|get-*-policy|get-instance-profile|get-account-summary,
    logs tail|filter-log-events|get-log-events|get-query-results, dynamodb scan|query|get-item,
    cloudwatch get-metric-data|get-metric-statistics|get-dashboard, cloudtrail lookup-events, ce get-cost-*,
    route53 get-hosted-zone|get-change, sqs get-queue-url|get-queue-attributes, sns get-topic-attributes, cloudfront get-invalidation,
    lambda list-aliases|list-layers|list-event-source-mappings|list-tags|get-policy|get-alias|get-account-settings,
    apigateway get-rest-apis|get-rest-api|get-resources|get-deployments, apigatewayv2 get-apis|get-routes,
    codepipeline get-pipeline-state, resourcegroupstaggingapi get-resources, help, * help, * * help => look reads from AWS`;

/** Each line is a call's words up to its verb, as a regular expression. */
function callsOf(lines: string): RegExp {
  return new RegExp(`^(${lines.trim().split(/\n\s*/).join("|")})$`);
}

export const GCLOUD_LOOKS = callsOf(`
  version|info|auth list|components list|services list|logging (read|logs list)|billing (accounts|projects) (list|describe)
  config (list|get|get-value|configurations (list|describe))|(projects|organizations) (list|describe|get-iam-policy)
  compute (instances|disks|images|snapshots|networks( subnets)?|firewall-rules|addresses|zones|regions|machine-types) (list|describe)
  compute (backend-services|forwarding-rules|url-maps|routes|operations|instance-groups( managed)?) list
  container (clusters|node-pools|operations|images) list|container images list-tags|container node-pools describe
  (run (services|revisions|jobs|jobs executions|regions|domain-mappings)|functions|builds|builds triggers|secrets( versions)?) list
  (run services|functions|app) logs (read|tail)|app (versions|services|instances) list
  sql (instances|databases|backups|operations) (list|describe)|redis instances list|scheduler jobs list
  storage (ls|(buckets|objects) (list|describe))|pubsub (topics|subscriptions) (list|describe)|dns (managed-zones|record-sets) list
  iam (roles|service-accounts) (list|describe|get-iam-policy)|artifacts (repositories|packages|docker images) (list|describe)`);

export const AZ_LOOKS = callsOf(`
  version|account (show|list|list-locations)|(group|resource|provider|extension) (list|show)|ad (signed-in-user show|(user|group|sp|app) (list|show))
  (vm|vmss|disk|snapshot|image|aks|aks nodepool|acr|webapp|functionapp|appservice plan|identity|cosmosdb|keyvault) (list|show)
  vm (list-sizes|list-skus|list-usage|list-ip-addresses|get-instance-view|image list)|aks get-(versions|upgrades)
  acr repository (list|show|show-tags)|(webapp|functionapp) (log tail|deployment slot list|list-runtimes)
  network (vnet|vnet subnet|nsg|nsg rule|nic|public-ip|lb|dns zone|dns record-set|private-endpoint) (list|show)
  storage (account|container|blob|share|queue) (list|show)|(sql (server|db)|(postgres|mysql) flexible-server( db)?) (list|show)
  role (assignment|definition) list|monitor (activity-log|metrics) list|deployment group list|pipelines( runs)? list`);

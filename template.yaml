AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Routines, a scheduler that wakes AI agents

Parameters:
  AlarmEmail:
    Type: String
    Default: ""
    AllowedPattern: ^$|^[^@\s]+@[^@\s]+$
    ConstraintDescription: must be one email address, or empty
    Description: Gets the alarms, and the attention items of each guild that has no channel.
  RetentionDays:
    Type: Number
    Default: 92
    MinValue: 1
    MaxValue: 3650
    Description: How many days runs are kept.
  LogRetentionDays:
    Type: Number
    Default: 30
    AllowedValues: [1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1827, 3653]
    Description: How many days logs are kept.
  AllowedModels:
    Type: CommaDelimitedList
    Default: "*"
    AllowedPattern: ^(?!(global|us|us-gov|eu|apac|jp|au|ca)\.)[\w.:*?-]+$
    ConstraintDescription: must be Bedrock foundation model ids, without a prefix such as "us."
    Description: The Bedrock models that agents may use, such as amazon.nova-*. "none" allows none.
  AllowedTargets:
    Type: CommaDelimitedList
    Default: ""
    AllowedPattern: ^$|^arn:[\w-]+:(lambda:[^:]+:[^:]+:function:|bedrock-agentcore:[^:]+:[^:]+:runtime/)[\w.:$*?-]+$
    ConstraintDescription: must be ARNs of Lambda functions or AgentCore runtimes
    Description: The Lambda functions and AgentCore runtimes that may be agents. An ARN may hold *.
  FireConcurrencyCap:
    Type: Number
    Default: 3
    AllowedValues: [0, 2, 3, 5, 10, 20, 50, 100, 200, 500, 1000]
    Description: >-
      The most fire invocations at once, for an account that cannot reserve concurrency. 0 lifts the
      cap, and reserves for the ticker and the API instead. `make deploy` chooses by the quota.
  ApiConcurrency:
    Type: Number
    Default: 100
    MinValue: 5
    Description: The concurrency reserved for the API while FireConcurrencyCap is 0.
  ApiRequestsPerSecond:
    Type: Number
    Default: 1000
    MinValue: 10
    MaxValue: 2500
    Description: API Gateway answers 429 above this rate, for all callers together.
  WarmWriteUnits:
    Type: Number
    Default: 0
    MinValue: 0
    Description: >-
      The write units a second that the table takes at once: 4,000 or more. It is billed once and
      cannot be lowered. 0 leaves it to start at 4,000 and grow with use.
  ExistingTable:
    Type: String
    Default: ""
    Description: A restored or retained table to use, by name, in place of a new one.
  ExistingSealingKey:
    Type: String
    Default: ""
    AllowedPattern: ^$|^arn:[\w-]+:secretsmanager:.+-\w{6}$
    ConstraintDescription: must be the secret's full ARN, or empty
    Description: The ARN of the key that sealed the secrets in ExistingTable.

Rules:
  TableComesWithItsKey:
    RuleCondition: !Not [!Equals [!Ref ExistingTable, ""]]
    Assertions:
      - Assert: !Not [!Equals [!Ref ExistingSealingKey, ""]]
        AssertDescription: The secrets in ExistingTable need their key. Give ExistingSealingKey too.

Conditions:
  HasEmail: !Not [!Equals [!Ref AlarmEmail, ""]]
  HasTargets: !Not [!Equals [!Join ["", !Ref AllowedTargets], ""]]
  Capped: !Not [!Equals [!Ref FireConcurrencyCap, 0]]
  Warmed: !Not [!Equals [!Ref WarmWriteUnits, 0]]
  NewTable: !Equals [!Ref ExistingTable, ""]
  NewKey: !Equals [!Ref ExistingSealingKey, ""]

Globals:
  Function:
    Runtime: python3.13
    Architectures: [arm64]
    CodeUri: .
    LoggingConfig: {LogGroup: !Ref Logs}
    Environment:
      Variables:
        ROUTINES_STACK: !Ref AWS::StackName
        ROUTINES_TABLE: !If [NewTable, !Ref Table, !Ref ExistingTable]
        # By name, since the fire function cannot refer to itself.
        ROUTINES_FIRE_FUNCTION: !Sub ${AWS::StackName}-fire
        ROUTINES_FIRE_QUEUE: !If [Capped, !Ref FireQueue, ""]
        ROUTINES_FIRE_CAP: !Ref FireConcurrencyCap
        ROUTINES_PUBLIC_URL: !Sub https://${HttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}
        ROUTINES_RETENTION_DAYS: !Ref RetentionDays
        ROUTINES_ALLOWED_MODELS: !Join [",", !Ref AllowedModels]
        ROUTINES_ALLOWED_TARGETS: !Join [",", !Ref AllowedTargets]
        ROUTINES_ATTENTION_TOPIC: !Ref Alerts
        # Spares each cold start a search through every installed package.
        PYDANTIC_DISABLE_PLUGINS: "1"
        # Blank on AWS. `sam local` can set only the variables that are named here.
        AWS_ENDPOINT_URL: ""
        AWS_ENDPOINT_URL_LAMBDA: ""

Resources:
  # The data. The table and its key outlive the stack.

  Table:
    Type: AWS::DynamoDB::Table
    Metadata:
      checkov:
        skip:
          - {id: CKV_AWS_119, comment: "AWS encrypts it. A key of our own would double the idle cost."}
    Condition: NewTable
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
        - {AttributeName: ds, AttributeType: "N"}
        - {AttributeName: da, AttributeType: "N"}
        - {AttributeName: l0, AttributeType: S}
        - {AttributeName: l1, AttributeType: S}
        - {AttributeName: l2, AttributeType: S}
      KeySchema:
        - {AttributeName: pk, KeyType: HASH}
        - {AttributeName: sk, KeyType: RANGE}
      WarmThroughput: !If [Warmed, {WriteUnitsPerSecond: !Ref WarmWriteUnits}, !Ref AWS::NoValue]
      GlobalSecondaryIndexes:
        - IndexName: due
          KeySchema: [{AttributeName: ds, KeyType: HASH}, {AttributeName: da, KeyType: RANGE}]
          Projection: {ProjectionType: KEYS_ONLY}
          WarmThroughput: !If [Warmed, {WriteUnitsPerSecond: !Ref WarmWriteUnits}, !Ref AWS::NoValue]
        - IndexName: list0
          KeySchema: [{AttributeName: l0, KeyType: HASH}, {AttributeName: pk, KeyType: RANGE}]
          Projection: {ProjectionType: KEYS_ONLY}
        - IndexName: list1
          KeySchema: [{AttributeName: l1, KeyType: HASH}, {AttributeName: pk, KeyType: RANGE}]
          Projection: {ProjectionType: KEYS_ONLY}
        - IndexName: list2
          KeySchema: [{AttributeName: l2, KeyType: HASH}, {AttributeName: pk, KeyType: RANGE}]
          Projection: {ProjectionType: KEYS_ONLY}
      TimeToLiveSpecification: {AttributeName: x, Enabled: true}
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}

  SealingKey:
    Type: AWS::SecretsManager::Secret
    Metadata:
      checkov:
        skip:
          - {id: CKV_AWS_149, comment: "AWS encrypts it. A key of our own would double the idle cost."}
    Condition: NewKey
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Description: !Sub Seals the secrets in the table of ${AWS::StackName}. Never change or rotate it.
      # Any edit here makes CloudFormation generate a new key, which opens nothing.
      GenerateSecretString: {PasswordLength: 48, ExcludePunctuation: true}

  AdminToken:
    Type: AWS::SecretsManager::Secret
    Metadata:
      checkov:
        skip:
          - {id: CKV_AWS_149, comment: "AWS encrypts it. A key of our own would double the idle cost."}
    Properties:
      Description: !Sub The admin token of ${AWS::StackName}.
      GenerateSecretString: {PasswordLength: 48, ExcludePunctuation: true}

  # The HTTP API. It is in parts so that its own function can be told its address, and ahead of the
  # functions because `sam local start-api` goes by the first kind of resource that it meets.

  HttpApi:
    Type: AWS::ApiGatewayV2::Api
    Properties: {Name: !Ref AWS::StackName, ProtocolType: HTTP}

  Integration:
    Type: AWS::ApiGatewayV2::Integration
    DependsOn: ApiFunction
    Properties:
      ApiId: !Ref HttpApi
      IntegrationType: AWS_PROXY
      PayloadFormatVersion: "2.0"
      # By name, since `sam local` cannot work out the ARN of a function that comes later.
      IntegrationUri: !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-api

  Route:
    Type: AWS::ApiGatewayV2::Route
    Properties:
      ApiId: !Ref HttpApi
      RouteKey: $default
      Target: !Sub integrations/${Integration}

  Stage:
    Type: AWS::ApiGatewayV2::Stage
    Properties:
      ApiId: !Ref HttpApi
      StageName: $default
      AutoDeploy: true
      DefaultRouteSettings:
        ThrottlingRateLimit: !Ref ApiRequestsPerSecond
        ThrottlingBurstLimit: !Ref ApiRequestsPerSecond
      AccessLogSettings:
        DestinationArn: !GetAtt AccessLogs.Arn
        Format: >-
          {"request_id": "$context.requestId", "ip": "$context.identity.sourceIp",
          "method": "$context.httpMethod", "path": "$context.path", "status": "$context.status",
          "ms": "$context.responseLatency", "error": "$context.integrationErrorMessage"}

  ApiPermission:
    Type: AWS::Lambda::Permission
    Properties:
      Action: lambda:InvokeFunction
      FunctionName: !Ref ApiFunction
      Principal: apigateway.amazonaws.com
      SourceArn: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${HttpApi}/*

  # The three functions.

  ApiFunction:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: makefile
      checkov:
        skip:
          - {id: CKV_AWS_116, comment: "It is only invoked synchronously."}
          - {id: CKV_AWS_117, comment: "It needs no private network, and a VPC needs a NAT gateway."}
          - {id: CKV_AWS_173, comment: "The variables hold no secret."}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-api
      Handler: functions.api.handler.handler
      Role: !GetAtt ApiRole.Arn
      MemorySize: 1024
      Timeout: 29
      ReservedConcurrentExecutions: !If [Capped, !Ref AWS::NoValue, !Ref ApiConcurrency]
      # An agent in Lambda may call the API, which may wake it again, any number of times.
      RecursiveLoop: Allow
      Environment:
        Variables:
          ROUTINES_TOKEN_SECRET: !Ref AdminToken
          ROUTINES_SEALING_KEY_SECRET: !If [NewKey, !Ref SealingKey, !Ref ExistingSealingKey]

  TickerFunction:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: makefile
      checkov:
        skip:
          - {id: CKV_AWS_116, comment: "It has a failure destination instead."}
          - {id: CKV_AWS_117, comment: "It needs no private network, and a VPC needs a NAT gateway."}
          - {id: CKV_AWS_173, comment: "The variables hold no secret."}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-ticker
      Handler: functions.ticker.handler.handler
      Role: !GetAtt TickerRole.Arn
      MemorySize: 256
      Timeout: 150
      # A tick overlaps the next, and the rule now and then fires twice.
      ReservedConcurrentExecutions: !If [Capped, !Ref AWS::NoValue, 4]
      # The next minute's tick does the same work as a retry.
      EventInvokeConfig:
        MaximumRetryAttempts: 0
        MaximumEventAgeInSeconds: 60
        DestinationConfig:
          OnFailure: {Type: SQS, Destination: !GetAtt FailedInvokes.Arn}
      Events:
        EachMinute:
          Type: Schedule
          Properties:
            Schedule: rate(1 minute)
            RetryPolicy: {MaximumEventAgeInSeconds: 60}

  FireFunction:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: makefile
      checkov:
        skip:
          - {id: CKV_AWS_115, comment: "It takes what the other two leave, or its queue caps it."}
          - {id: CKV_AWS_116, comment: "It has a failure destination instead."}
          - {id: CKV_AWS_117, comment: "It needs no private network, and a VPC needs a NAT gateway."}
          - {id: CKV_AWS_173, comment: "The variables hold no secret."}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-fire
      Handler: functions.fire.handler.handler
      Role: !GetAtt FireRole.Arn
      MemorySize: 1024
      Timeout: 900
      # It invokes itself for each run in an agent's queue, which may be longer than Lambda's 16.
      RecursiveLoop: Allow
      # The work of a lost invoke is still in the due index, where a pass finds it.
      EventInvokeConfig:
        MaximumRetryAttempts: 0
        MaximumEventAgeInSeconds: 60
        DestinationConfig:
          OnFailure: {Type: SQS, Destination: !GetAtt FailedInvokes.Arn}
      Environment:
        Variables:
          ROUTINES_SEALING_KEY_SECRET: !If [NewKey, !Ref SealingKey, !Ref ExistingSealingKey]

  FailedInvokes:
    Type: AWS::SQS::Queue
    Metadata:
      checkov:
        skip:
          - {id: CKV_AWS_27, comment: "SQS encrypts it, and it holds only ids."}
    Properties: {MessageRetentionPeriod: 1209600, SqsManagedSseEnabled: true}

  # Where nothing can be reserved, work reaches fire through a queue, since Lambda will cap how many
  # invocations a queue starts. It keeps no work: what waits over a minute is sent again by a pass.

  FireQueue:
    Type: AWS::SQS::Queue
    Metadata:
      checkov:
        skip:
          - {id: CKV_AWS_27, comment: "SQS encrypts it, and it holds only ids."}
    Condition: Capped
    Properties: {MessageRetentionPeriod: 60, VisibilityTimeout: 900, SqsManagedSseEnabled: true}

  FireFromQueue:
    Type: AWS::Lambda::EventSourceMapping
    Condition: Capped
    Properties:
      FunctionName: !Ref FireFunction
      EventSourceArn: !GetAtt FireQueue.Arn
      BatchSize: 1
      ScalingConfig: {MaximumConcurrency: !Ref FireConcurrencyCap}

  # Rights. Every test fails if a function makes a call that its role does not allow.

  CommonRights:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [logs:CreateLogStream, logs:PutLogEvents]
            Resource: !GetAtt Logs.Arn
          - Effect: Allow
            Action:
              - dynamodb:GetItem
              - dynamodb:BatchGetItem
              - dynamodb:Query
              - dynamodb:PutItem
              - dynamodb:DeleteItem
              - dynamodb:ConditionCheckItem
            Resource: !Sub
              - arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${Name}
              - Name: !If [NewTable, !Ref Table, !Ref ExistingTable]
          - Effect: Allow
            Action: dynamodb:Query
            Resource: !Sub
              - arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${Name}/index/due
              - Name: !If [NewTable, !Ref Table, !Ref ExistingTable]
          # Also while capped, for the moments in which a deploy changes over.
          - Effect: Allow
            Action: lambda:InvokeFunction
            Resource: !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-fire
          - !If
            - Capped
            - {Effect: Allow, Action: sqs:SendMessage, Resource: !GetAtt FireQueue.Arn}
            - !Ref AWS::NoValue

  ApiRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref CommonRights]
      Policies:
        - PolicyName: api
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: secretsmanager:GetSecretValue
                Resource: [!Ref AdminToken, !If [NewKey, !Ref SealingKey, !Ref ExistingSealingKey]]
              - Effect: Allow
                Action: dynamodb:Query
                Resource: !Sub
                  - arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${Name}/index/list*
                  - Name: !If [NewTable, !Ref Table, !Ref ExistingTable]
              # For `routines doctor`. This action has no resource.
              - {Effect: Allow, Action: lambda:GetAccountSettings, Resource: "*"}

  TickerRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref CommonRights]
      Policies:
        - PolicyName: ticker
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: sqs:SendMessage, Resource: !GetAtt FailedInvokes.Arn}

  FireRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref CommonRights]
      Policies:
        - PolicyName: fire
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: sqs:SendMessage, Resource: !GetAtt FailedInvokes.Arn}
              - Effect: Allow
                Action: dynamodb:Query
                Resource: !Sub
                  - arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${Name}/index/list*
                  - Name: !If [NewTable, !Ref Table, !Ref ExistingTable]
              - {Effect: Allow, Action: sns:Publish, Resource: !Ref Alerts}
              - Effect: Allow
                Action: secretsmanager:GetSecretValue
                Resource: !If [NewKey, !Ref SealingKey, !Ref ExistingSealingKey]
              - !If
                - Capped
                - Effect: Allow
                  Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:GetQueueAttributes]
                  Resource: !GetAtt FireQueue.Arn
                - !Ref AWS::NoValue
        - PolicyName: agents
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              # A call through a profile needs its foundation model too, in whichever region serves it.
              - Effect: Allow
                Action: bedrock:InvokeModel
                Resource:
                  - !Sub arn:${AWS::Partition}:bedrock:*:${AWS::AccountId}:inference-profile/*
                  - !Sub arn:${AWS::Partition}:bedrock:*:${AWS::AccountId}:application-inference-profile/*
              - Effect: Allow
                Action: bedrock:InvokeModel
                Resource: !Split
                  - ","
                  - !Sub
                    - arn:*:bedrock:*::foundation-model/${Models}
                    - Models: !Join [",arn:*:bedrock:*::foundation-model/", !Ref AllowedModels]
              - !If
                - HasTargets
                - Effect: Allow
                  Action: [lambda:InvokeFunction, bedrock-agentcore:InvokeAgentRuntime]
                  Resource: !Ref AllowedTargets
                - !Ref AWS::NoValue
              # A call to an AgentCore runtime needs its endpoint too.
              - !If
                - HasTargets
                - Effect: Allow
                  Action: bedrock-agentcore:InvokeAgentRuntime
                  Resource: !Split
                    - ","
                    - !Sub
                      - ${Runtimes}/runtime-endpoint/*
                      - Runtimes: !Join ["/runtime-endpoint/*,", !Ref AllowedTargets]
                - !Ref AWS::NoValue
              - Effect: Deny
                Action: lambda:InvokeFunction
                Resource:
                  - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-api
                  - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-api:*
                  - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-ticker
                  - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-ticker:*

  # Logs. The functions share one group, so that one search follows a run through all three.

  Logs:
    Type: AWS::Logs::LogGroup
    Metadata:
      checkov:
        skip:
          - {id: CKV_AWS_158, comment: "AWS encrypts it. A key of our own would double the idle cost."}
    Properties:
      LogGroupName: !Sub /aws/lambda/${AWS::StackName}
      RetentionInDays: !Ref LogRetentionDays

  AccessLogs:
    Type: AWS::Logs::LogGroup
    Metadata:
      checkov:
        skip:
          - {id: CKV_AWS_158, comment: "AWS encrypts it. A key of our own would double the idle cost."}
    Properties:
      LogGroupName: !Sub /aws/vendedlogs/${AWS::StackName}/access
      RetentionInDays: !Ref LogRetentionDays

  OneRunQuery:
    Type: AWS::Logs::QueryDefinition
    Properties:
      Name: !Sub ${AWS::StackName}/Follow one run
      LogGroupNames: [!Ref Logs]
      QueryString: |
        filter @message like "run_PASTE_THE_ID_HERE"
        | fields @timestamp, service, message, status, reason, late_ms, exception_name
        | sort @timestamp asc

  FaultsQuery:
    Type: AWS::Logs::QueryDefinition
    Properties:
      Name: !Sub ${AWS::StackName}/Faults of ours
      LogGroupNames: [!Ref Logs]
      QueryString: |
        filter level = "ERROR" or @message like /\[ERROR\]|Status: (timeout|error)|Task timed out/
        | fields @timestamp, service, message, exception_name, run_id, @message
        | sort @timestamp desc

  LatestRunsQuery:
    Type: AWS::Logs::QueryDefinition
    Properties:
      Name: !Sub ${AWS::StackName}/Latest wake-ups
      LogGroupNames: [!Ref Logs]
      QueryString: |
        filter message = "called" and ispresent(late_ms)
        | fields @timestamp, run_id, late_ms
        | sort late_ms desc

  ReasonsQuery:
    Type: AWS::Logs::QueryDefinition
    Properties:
      Name: !Sub ${AWS::StackName}/Why runs did not succeed
      LogGroupNames: [!Ref Logs]
      QueryString: |
        filter message = "ended" and status != "succeeded"
        | stats count(*) as runs by status, reason
        | sort runs desc

  # Alarms. Each is about the deployment: none rises when an agent fails, stalls or stays busy.

  Alerts:
    Type: AWS::SNS::Topic
    Metadata:
      checkov:
        skip:
          - {id: CKV_AWS_26, comment: "Alarms cannot publish to a topic under the key that AWS manages."}

  AlertsByEmail:
    Type: AWS::SNS::Subscription
    Condition: HasEmail
    Properties: {TopicArn: !Ref Alerts, Protocol: email, Endpoint: !Ref AlarmEmail}

  SilentTicker:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-SilentTicker
      AlarmDescription: No tick for five minutes. See SilentTicker in docs/operations.md.
      Namespace: Routines
      MetricName: Ticks
      Dimensions: [{Name: Stack, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 60
      EvaluationPeriods: 5
      DatapointsToAlarm: 5
      ComparisonOperator: LessThanThreshold
      Threshold: 1
      TreatMissingData: breaching
      AlarmActions: [!Ref Alerts]
      OKActions: [!Ref Alerts]

  Lateness:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-Lateness
      AlarmDescription: Runs start over ten seconds late. See Lateness in docs/operations.md.
      Namespace: Routines
      MetricName: Lateness
      Dimensions: [{Name: Stack, Value: !Ref AWS::StackName}]
      ExtendedStatistic: p90
      Period: 300
      EvaluationPeriods: 3
      DatapointsToAlarm: 2
      ComparisonOperator: GreaterThanThreshold
      Threshold: 10000
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alerts]
      OKActions: [!Ref Alerts]

  Backlog:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-Backlog
      AlarmDescription: Work has been due for over two minutes. See Backlog in docs/operations.md.
      Namespace: Routines
      MetricName: BacklogAge
      Dimensions: [{Name: Stack, Value: !Ref AWS::StackName}]
      Statistic: Maximum
      Period: 60
      EvaluationPeriods: 5
      DatapointsToAlarm: 3
      ComparisonOperator: GreaterThanThreshold
      Threshold: 120000
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alerts]
      OKActions: [!Ref Alerts]

  Errors:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-Errors
      AlarmDescription: A function crashed, or logged a fault. See Errors in docs/operations.md.
      Metrics:
        - {Id: total, Expression: SUM(METRICS())}
        - Id: api
          ReturnData: false
          MetricStat:
            Metric: {Namespace: AWS/Lambda, MetricName: Errors, Dimensions: [{Name: FunctionName, Value: !Ref ApiFunction}]}
            Period: 300
            Stat: Sum
        - Id: ticker
          ReturnData: false
          MetricStat:
            Metric: {Namespace: AWS/Lambda, MetricName: Errors, Dimensions: [{Name: FunctionName, Value: !Ref TickerFunction}]}
            Period: 300
            Stat: Sum
        - Id: fire
          ReturnData: false
          MetricStat:
            Metric: {Namespace: AWS/Lambda, MetricName: Errors, Dimensions: [{Name: FunctionName, Value: !Ref FireFunction}]}
            Period: 300
            Stat: Sum
        - Id: logged
          ReturnData: false
          MetricStat:
            Metric: {Namespace: Routines, MetricName: InternalErrors, Dimensions: [{Name: Stack, Value: !Ref AWS::StackName}]}
            Period: 300
            Stat: Sum
      EvaluationPeriods: 1
      DatapointsToAlarm: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alerts]
      OKActions: [!Ref Alerts]

  Throttles:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-Throttles
      AlarmDescription: Lambda is short of concurrency. See Throttles in docs/operations.md.
      Metrics:
        - {Id: total, Expression: SUM(METRICS())}
        - Id: api
          ReturnData: false
          MetricStat:
            Metric: {Namespace: AWS/Lambda, MetricName: Throttles, Dimensions: [{Name: FunctionName, Value: !Ref ApiFunction}]}
            Period: 300
            Stat: Sum
        - Id: ticker
          ReturnData: false
          MetricStat:
            Metric: {Namespace: AWS/Lambda, MetricName: Throttles, Dimensions: [{Name: FunctionName, Value: !Ref TickerFunction}]}
            Period: 300
            Stat: Sum
        - Id: fire
          ReturnData: false
          MetricStat:
            Metric: {Namespace: AWS/Lambda, MetricName: Throttles, Dimensions: [{Name: FunctionName, Value: !Ref FireFunction}]}
            Period: 300
            Stat: Sum
      EvaluationPeriods: 3
      DatapointsToAlarm: 2
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alerts]
      OKActions: [!Ref Alerts]

  DroppedInvokes:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-DroppedInvokes
      AlarmDescription: Lambda gave up on an invoke. See DroppedInvokes in docs/operations.md.
      Metrics:
        - {Id: total, Expression: SUM(METRICS())}
        - Id: ticker
          ReturnData: false
          MetricStat:
            Metric: {Namespace: AWS/Lambda, MetricName: AsyncEventsDropped, Dimensions: [{Name: FunctionName, Value: !Ref TickerFunction}]}
            Period: 300
            Stat: Sum
        - Id: fire
          ReturnData: false
          MetricStat:
            Metric: {Namespace: AWS/Lambda, MetricName: AsyncEventsDropped, Dimensions: [{Name: FunctionName, Value: !Ref FireFunction}]}
            Period: 300
            Stat: Sum
      EvaluationPeriods: 1
      DatapointsToAlarm: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alerts]
      OKActions: [!Ref Alerts]

  Dashboard:
    Type: AWS::CloudWatch::Dashboard
    Properties:
      # Dashboards are global, so the name holds the region.
      DashboardName: !Sub ${AWS::StackName}-${AWS::Region}
      DashboardBody: !Sub
        - |
          {"widgets": [
            {"type": "alarm", "width": 24, "height": 3, "properties": {"alarms": [
              "${SilentTicker.Arn}", "${Lateness.Arn}", "${Backlog.Arn}",
              "${Errors.Arn}", "${Throttles.Arn}", "${DroppedInvokes.Arn}"]}},
            {"type": "metric", "width": 8, "properties": {"title": "Lateness in ms",
              "region": "${AWS::Region}", "period": 60, "stat": "p50", "metrics": [
              ["Routines", "Lateness", "Stack", "${AWS::StackName}", {"label": "median"}],
              ["Routines", "Lateness", "Stack", "${AWS::StackName}", {"stat": "p99", "label": "p99"}],
              ["Routines", "Lateness", "Stack", "${AWS::StackName}", {"stat": "Maximum", "label": "most"}]]}},
            {"type": "metric", "width": 8, "properties": {"title": "Age of the oldest due work in ms",
              "region": "${AWS::Region}", "period": 60, "stat": "Maximum", "metrics": [
              ["Routines", "BacklogAge", "Stack", "${AWS::StackName}"]]}},
            {"type": "metric", "width": 8, "properties": {"title": "Ticks",
              "region": "${AWS::Region}", "period": 60, "stat": "Sum", "metrics": [
              ["Routines", "Ticks", "Stack", "${AWS::StackName}"]]}},
            {"type": "metric", "width": 8, "properties": {"title": "Outcomes",
              "region": "${AWS::Region}", "period": 60, "stat": "Sum", "metrics": [
              ["Routines", "RunsSucceeded", "Stack", "${AWS::StackName}"],
              ["Routines", "RunsFailed", "Stack", "${AWS::StackName}"],
              ["Routines", "RunsNotRun", "Stack", "${AWS::StackName}"]]}},
            {"type": "metric", "width": 8, "properties": {"title": "Claims, busy skips and recoveries",
              "region": "${AWS::Region}", "period": 60, "stat": "Sum", "metrics": [
              ["Routines", "Claims", "Stack", "${AWS::StackName}"],
              ["Routines", "BusySkips", "Stack", "${AWS::StackName}"],
              ["Routines", "Recoveries", "Stack", "${AWS::StackName}"]]}},
            {"type": "metric", "width": 8, "properties": {"title": "Faults of ours",
              "region": "${AWS::Region}", "period": 60, "stat": "Sum", "metrics": [
              ["Routines", "InternalErrors", "Stack", "${AWS::StackName}"],
              ["AWS/Lambda", "Errors", "FunctionName", "${ApiFunction}"],
              ["AWS/Lambda", "Errors", "FunctionName", "${TickerFunction}"],
              ["AWS/Lambda", "Errors", "FunctionName", "${FireFunction}"]]}},
            {"type": "metric", "width": 8, "properties": {"title": "Concurrency",
              "region": "${AWS::Region}", "period": 60, "stat": "Maximum", "metrics": [
              ["AWS/Lambda", "ConcurrentExecutions", "FunctionName", "${ApiFunction}"],
              ["AWS/Lambda", "ConcurrentExecutions", "FunctionName", "${TickerFunction}"],
              ["AWS/Lambda", "ConcurrentExecutions", "FunctionName", "${FireFunction}"]]}},
            {"type": "metric", "width": 8, "properties": {"title": "Throttles and dropped invokes",
              "region": "${AWS::Region}", "period": 60, "stat": "Sum", "metrics": [
              ["AWS/Lambda", "Throttles", "FunctionName", "${ApiFunction}"],
              ["AWS/Lambda", "Throttles", "FunctionName", "${TickerFunction}"],
              ["AWS/Lambda", "Throttles", "FunctionName", "${FireFunction}"],
              ["AWS/Lambda", "AsyncEventsDropped", "FunctionName", "${TickerFunction}"],
              ["AWS/Lambda", "AsyncEventsDropped", "FunctionName", "${FireFunction}"]]}},
            {"type": "metric", "width": 8, "properties": {"title": "API requests",
              "region": "${AWS::Region}", "period": 60, "stat": "Sum", "metrics": [
              ["AWS/ApiGateway", "Count", "ApiId", "${HttpApi}"],
              ["AWS/ApiGateway", "4xx", "ApiId", "${HttpApi}"],
              ["AWS/ApiGateway", "5xx", "ApiId", "${HttpApi}"]]}},
            {"type": "metric", "width": 8, "properties": {"title": "Table units",
              "region": "${AWS::Region}", "period": 60, "stat": "Sum", "metrics": [
              ["AWS/DynamoDB", "ConsumedReadCapacityUnits", "TableName", "${TableName}"],
              ["AWS/DynamoDB", "ConsumedWriteCapacityUnits", "TableName", "${TableName}"]]}},
            {"type": "metric", "width": 8, "properties": {"title": "Table throttles and conflicts",
              "region": "${AWS::Region}", "period": 60, "stat": "Sum", "metrics": [
              ["AWS/DynamoDB", "ReadThrottleEvents", "TableName", "${TableName}"],
              ["AWS/DynamoDB", "WriteThrottleEvents", "TableName", "${TableName}"],
              ["AWS/DynamoDB", "WriteThrottleEvents", "TableName", "${TableName}", "GlobalSecondaryIndexName", "due"],
              ["AWS/DynamoDB", "TransactionConflict", "TableName", "${TableName}"]]}}
          ]}
        - TableName: !If [NewTable, !Ref Table, !Ref ExistingTable]

Outputs:
  Url:
    Description: The console and the API.
    Value: !Sub https://${HttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}
  AdminTokenSecret:
    Value: !Ref AdminToken
  SealingKeySecret:
    Value: !If [NewKey, !Ref SealingKey, !Ref ExistingSealingKey]
  TableName:
    Value: !If [NewTable, !Ref Table, !Ref ExistingTable]
  DashboardName:
    Value: !Ref Dashboard
  AlertsTopic:
    Value: !Ref Alerts
  FailedInvokesQueue:
    Value: !Ref FailedInvokes
